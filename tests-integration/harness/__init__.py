"""What tests and benchmarks of every package share."""
