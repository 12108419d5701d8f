"""Needs in other plans, such as `[needs: other/tasks.md#T012]`."""

from __future__ import annotations

from typing import Literal, NamedTuple


class ForeignNeed(NamedTuple):
    state: Literal["done", "open", "dropped", "unknown"]
    detail: str = ""
    """What to say after its name."""
    path: str = ""
    target: str = ""
    """If it is open there: the id, or the heading's label, in the plan at `path`."""
