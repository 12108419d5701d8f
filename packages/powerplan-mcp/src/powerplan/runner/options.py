"""What the command line has asked of a run."""

from __future__ import annotations

from typing import NamedTuple


class Options(NamedTuple):
    command: list[str]
    agents: int
    attempts: int
    timeout: float
    """In seconds, for one attempt's command."""
    max_tasks: int | None
    budget: float | None
    version: str | None
    by_phase: bool
    no_check: bool
