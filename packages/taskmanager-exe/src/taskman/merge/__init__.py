"""Merging versions of files as text. Touches no file."""
