"""Running git, and reading its refs."""
