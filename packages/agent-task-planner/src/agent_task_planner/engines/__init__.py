"""Ways to improve a `Best` and to prove it. `solve` decides which of them run."""
