"""From finished work to the trunk: the queue, the clean check, and moving branches with their checkouts."""
