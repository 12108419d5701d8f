"""A reader for each client's events. A reader matches the shapes that it knows, and so skips all others."""
