"""Merging two versions of a plan task by task."""

CONFLICT_STATUS = 3
"""How the driver exits after writing conflict markers. Any other failure leaves the file as it was."""
