"""Finding the project that a call is about, and the checkout that holds it."""

from planwork_core.discovery.checkouts import Checkout, find_checkout, other_worktrees
from planwork_core.discovery.surroundings import WORKSPACE_VARIABLE, Surroundings
from planwork_core.discovery.upward import Location, find_upward

__all__ = [
    "WORKSPACE_VARIABLE",
    "Checkout",
    "Location",
    "Surroundings",
    "find_checkout",
    "find_upward",
    "other_worktrees",
]
