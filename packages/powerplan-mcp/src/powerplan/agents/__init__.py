"""Starting or resuming a coding agent, and telling from its output what it did and why it stopped."""
