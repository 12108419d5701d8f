"""What the three operations return."""

from __future__ import annotations

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field

T = TypeVar("T")

Omissible = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""Left out of the JSON when there is nothing to say."""

Kind = Literal["blocked", "ruled_out", "never", "over_budget", "conflict", "no_utility", "outranked"]


class LeftOut(BaseModel):
    task: str
    kind: Kind
    reason: str
    because_of: Omissible[list[str]] = None
    """The failed, attempted or chosen tasks that stand in its way."""
    utility_lost: Omissible[int | float] = None
    """By the best plan that includes it. Given only where it is proved."""


class BudgetStep(BaseModel):
    """The least increase of the budget that raises the utility, and how the plan then changes."""

    extra_budget: int
    utility_gained: int | float
    add: list[str]
    drop: list[str]


class Explanation(BaseModel):
    left_out: list[LeftOut]
    more_budget: str
    next_budget: Omissible[BudgetStep] = None


class PlanResult(BaseModel):
    selected: list[str]
    """In the order of the request."""
    execution_order: list[str]
    total_utility: int
    total_cost: int
    optimal: bool
    """Proved: no plan has more utility."""
    upper_bound: int
    notes: Omissible[list[str]] = None
    explanation: Omissible[Explanation] = None


class NextActionResult(BaseModel):
    action: str | None
    reason: str
    expected_utility: float
    """Still to be gained. Exact if `optimal`; otherwise the best policy gains at least this."""
    optimal: bool
    """Proved: no way of choosing tasks, however it reacts to outcomes, gains more on average."""
    selected: list[str]
    """The action, and the plan from there if it succeeds."""
    execution_order: list[str]
    total_utility: int
    total_cost: int
    notes: Omissible[list[str]] = None
    explanation: Omissible[Explanation] = None


class Violation(BaseModel):
    kind: Literal["budget", "conflict", "prerequisite"]
    tasks: list[str]
    message: str


class CheckResult(BaseModel):
    feasible: bool
    violations: list[Violation]
    total_utility: int
    total_cost: int
