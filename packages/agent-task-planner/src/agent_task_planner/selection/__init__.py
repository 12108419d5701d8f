"""Finding the best tasks within a budget, and proving them best."""
