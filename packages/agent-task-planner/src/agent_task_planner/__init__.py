"""The provably best tasks within a budget, and the best next action as things fail."""

__version__ = "0.1.0"
