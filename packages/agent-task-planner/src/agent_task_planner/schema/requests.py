"""What a caller may ask. A request that exists has been checked in full."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from pydantic import Field, ModelWrapValidatorHandler, ValidationError, model_validator

from agent_task_planner.schema import limits
from agent_task_planner.schema.errors import InvalidRequest, refusal_of
from agent_task_planner.schema.graph import TaskGraph
from agent_task_planner.schema.numbers import Amount, Number
from agent_task_planner.schema.parts import (
    IdPair,
    Ids,
    Many,
    Prerequisite,
    Resource,
    Rules,
    Seconds,
    Task,
    Value,
)


class TaskRequest(Value):
    """The tasks and constraints that all operations take."""

    tasks: Many[Task] = Field(
        max_length=limits.MAX_TASKS,
        fail_fast=True,
        description="utility, cost: from 0. success_probability (0 to 1) and max_attempts default to 1",
    )
    conflicts: Rules[IdPair] = Field(default=(), description="Pairs of ids that cannot both run")
    prerequisites: Rules[Prerequisite] = Field(
        default=(), description="task runs only after requires, or any one of requires_any, has succeeded"
    )
    required: Ids = Field(default=(), description="Ids that the plan must include")

    @cached_property
    def graph(self) -> TaskGraph:
        return TaskGraph(self.tasks, self.prerequisites, self.conflicts)

    @model_validator(mode="wrap")
    @classmethod
    def _check(cls, sent: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(sent, dict):
            sent = {name: value for name, value in sent.items() if value is not None}
        try:
            request = validate(sent)
        except ValidationError as error:
            raise refusal_of(error, sent, cls) from None
        request.graph.require_known(request.required, "required")
        request._check_ids(request.graph)
        return request

    def _check_ids(self, graph: TaskGraph) -> None:
        """Check the ids in the fields that an operation adds."""

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy is checked like any request, and gets a graph of its own."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_validate({**fields, **(update or {})})


class SelectionRequest(TaskRequest):
    """The further rules of the operations that spend a budget."""

    other_budgets: Many[Resource] = Field(
        default=(),
        max_length=limits.MAX_OTHER_BUDGETS,
        fail_fast=True,
        description="More limits, such as tokens. amounts: one a task, default 1",
    )
    alternatives: Rules[Ids] = Field(
        default=(), description="Groups of ids with one aim: a success rules out the rest, a failure does not"
    )

    def _check_ids(self, graph: TaskGraph) -> None:
        graph.add_alternatives(self.alternatives)
        graph.add_budgets(self.other_budgets)


class SolveRequest(TaskRequest):
    time_limit_seconds: Seconds = Field(
        default=limits.DEFAULT_SECONDS,
        description=f"Default {limits.DEFAULT_SECONDS}, at most {limits.MAX_SECONDS}",
    )
    explain: bool = Field(
        default=False, description="Also say why each task is left out, and what more budget buys"
    )


class PlanRequest(SolveRequest, SelectionRequest):
    budget: Amount = Field(description="The most that the costs may add up to")


class NextActionRequest(SolveRequest, SelectionRequest):
    remaining_budget: Amount | None = Field(
        default=None, description="What is left now, as is each capacity in other_budgets"
    )
    budget: Amount | None = Field(default=None, description="Instead, before any attempt")
    succeeded: Ids = ()
    failed: Rules[str] = Field(
        default=(), description="An id for each failed attempt; the last blocks dependants"
    )
    cancelled: Ids = Field(default=(), description="Never attempted: blocks dependants only")
    running: Ids = Field(default=(), description="Under way elsewhere: rules out conflicts; dependants wait")

    @property
    def left_to_spend(self) -> Number:
        return self.remaining_budget or self.budget or 0

    @property
    def attempted(self) -> list[str]:
        return [*self.succeeded, *self.failed, *self.running]

    @property
    def has_second_chances(self) -> bool:
        """Whether a failure can make a task dearer, instead of ending it."""
        return bool(self.graph.any_of) or any(task.max_attempts > 1 for task in self.tasks)

    @cached_property
    def attempts_left(self) -> list[int]:
        """By number in the graph."""
        failures = Counter(self.failed)
        return [task.max_attempts - failures.get(task.id, 0) for task in self.graph.tasks]

    @property
    def outcomes(self) -> dict[str, Sequence[str]]:
        """A task that may be tried again has not failed yet."""
        failed = [task_id for task_id in self.failed if self.attempts_left[self.graph.number[task_id]] < 1]
        return {
            "succeeded": self.succeeded,
            "failed": failed,
            "cancelled": self.cancelled,
            "running": self.running,
        }

    def _check_ids(self, graph: TaskGraph) -> None:
        super()._check_ids(graph)
        self._check_budget()
        graph.require_known(self.failed, "failed")
        listed_in: dict[str, str] = {}
        for outcome, ids in self.outcomes.items():
            graph.require_known(ids, outcome)
            for task_id in ids:
                if listed_in.setdefault(task_id, outcome) != outcome:
                    raise InvalidRequest(
                        f"Task {task_id!r} is in both {listed_in[task_id]} and {outcome}.",
                        "List it only under its latest outcome, or raise its max_attempts if it was retried.",
                    )

    def _check_budget(self) -> None:
        hint = "Give remaining_budget alone: what is left to spend now."
        if self.budget is None and self.remaining_budget is None:
            raise InvalidRequest("remaining_budget is missing.", hint)
        if self.budget is not None and self.remaining_budget is not None:
            raise InvalidRequest("The request has both budget and remaining_budget.", hint)
        if self.budget is not None and self.attempted:
            raise InvalidRequest("After an attempt, budget could mean the whole or what is left.", hint)


class CheckRequest(SelectionRequest):
    budget: Amount
    selected: Ids = Field(description="The ids in the plan, in any order")

    def _check_ids(self, graph: TaskGraph) -> None:
        super()._check_ids(graph)
        graph.require_known(self.selected, "selected")
        graph.require_distinct(self.selected, "selected")
