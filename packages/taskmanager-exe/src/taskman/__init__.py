"""Agents' task files and memory under jj, synced across worktrees."""

__version__ = "0.1.0"
