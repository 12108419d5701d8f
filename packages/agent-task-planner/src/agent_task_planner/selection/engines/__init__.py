"""Ways to improve a `Best` and to prove it. `portfolio` decides which of them run."""
