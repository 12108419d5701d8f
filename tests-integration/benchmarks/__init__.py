"""Timings beside the peers. Run `python3 .ci/dev.py bench`; docs/benchmarks.md has the method."""
