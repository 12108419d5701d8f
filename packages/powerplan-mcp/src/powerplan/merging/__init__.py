"""Merging two versions of a plan task by task (`merge`), and having git do so (`setup`)."""

CONFLICT_STATUS = 3
"""How the driver exits after writing conflict markers. Any other failure leaves the file as it was."""
