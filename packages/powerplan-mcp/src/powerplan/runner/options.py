"""What is asked of a run."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class RunOptions:
    """Those of `powerplan run`. Times are in seconds."""

    agents: int = 1
    attempts: int = 2
    timeout: float = 3600
    check: str | None = None
    """None takes git's config, and an empty one lands without a check."""
    setup: str | None = None
    checks: int = 1
    ahead: int = 4
    start_red: bool = False
    review: bool = False
    approve: bool = False
    branch: str | None = None
    pr: bool = False
    max_tasks: int | None = None
    budget: float | None = None
    max_cost: float | None = None
    version: str | None = None
    by_phase: bool = False
    any_order: bool = False
