"""Connecting powerplan to clients and to git, and checking that it is connected."""
