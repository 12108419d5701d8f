"""The guard against overwriting what the writer has not seen."""
