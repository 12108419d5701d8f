"""One clone of the agent files, its origin, and safe changes to its files."""
