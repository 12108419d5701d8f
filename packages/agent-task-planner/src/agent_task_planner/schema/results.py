"""What the operations return."""

from __future__ import annotations

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field

from agent_task_planner.schema.numbers import Number

T = TypeVar("T")

Omissible = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""Left out of the JSON when there is nothing to say."""

Kind = Literal["blocked", "ruled_out", "never", "over_budget", "conflict", "no_utility", "outranked"]


class Title(BaseModel):
    id: str
    title: str


class BudgetUse(BaseModel):
    id: str
    used: Number
    capacity: Number


class LeftOutTask(BaseModel):
    task: str
    title: Omissible[str] = None
    kind: Kind
    reason: str
    because_of: Omissible[list[str]] = None
    """The failed, attempted or chosen tasks that stand in its way."""
    utility_lost: Omissible[Number] = None
    """By the best plan that includes it. Given only where it is proved."""


class BudgetStep(BaseModel):
    """The least increase of the budget that raises the utility, and how the plan then changes."""

    id: Omissible[str] = None
    """If it is one of the other budgets."""
    extra_budget: Number
    utility_gained: Number
    add: list[str]
    drop: list[str]


class Explanation(BaseModel):
    left_out: list[LeftOutTask]
    more_budget: str
    next_budget: Omissible[BudgetStep] = None
    next_other_budgets: Omissible[list[BudgetStep]] = None
    """Of those that bind: more of that one alone would buy something."""


class PlanResult(BaseModel):
    selected: list[str]
    """In the order of the request."""
    execution_order: list[str]
    total_utility: Number
    total_cost: Number
    other_budgets: Omissible[list[BudgetUse]] = None
    optimal: bool
    """Proved: no plan has more utility."""
    upper_bound: Number
    titles: Omissible[list[Title]] = None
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
    total_utility: Number
    total_cost: Number
    other_budgets: Omissible[list[BudgetUse]] = None
    titles: Omissible[list[Title]] = None
    notes: Omissible[list[str]] = None
    explanation: Omissible[Explanation] = None


class Violation(BaseModel):
    kind: Literal["budget", "conflict", "alternative", "prerequisite", "required"]
    tasks: list[str]
    message: str


class CheckResult(BaseModel):
    feasible: bool
    violations: list[Violation]
    total_utility: Number
    total_cost: Number
    other_budgets: Omissible[list[BudgetUse]] = None
    titles: Omissible[list[Title]] = None


class ScheduledTask(BaseModel):
    id: str
    agent: int | None
    """From 1. None for a task that takes no time."""
    start: Number
    title: Omissible[str] = None


class TeamFinish(BaseModel):
    agents: int
    finish: Number
    optimal: bool


class Outlook(BaseModel):
    teams: list[TeamFinish]
    """For growing sizes of team, up to where more agents stop helping."""
    finish_p50: Omissible[float] = None
    finish_p90: Omissible[float] = None
    assumption: str
    """What the two percentiles rest on."""


class ScheduleResult(BaseModel):
    finish: Number
    lower_bound: Number
    """No schedule of the same tasks finishes earlier."""
    optimal: bool
    """Proved: no schedule finishes earlier or, with a deadline, has more utility."""
    total_utility: Omissible[Number] = None
    upper_bound: Omissible[Number] = None
    """With a deadline: no schedule has more utility."""
    schedule: list[ScheduledTask]
    """By start, with each task after its prerequisites."""
    critical_path: list[str]
    """The longest chain of prerequisites, which no number of agents shortens."""
    left_out: Omissible[list[str]] = None
    notes: Omissible[list[str]] = None
    explanation: Omissible[Outlook] = None
