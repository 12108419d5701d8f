"""Other trackers' files, read and worded as tasks of a plan."""
