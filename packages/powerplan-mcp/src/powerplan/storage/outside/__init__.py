"""Making sense of changes to a plan that no tool made: an editor's, git's, or a write from an older read."""
