"""The plan's file, and what is kept outside it: its lock, claims and journal."""
