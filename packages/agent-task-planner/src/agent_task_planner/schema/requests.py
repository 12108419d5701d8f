"""What a caller may ask. A request that exists has been checked in full."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from agent_task_planner.schema import limits
from agent_task_planner.schema.errors import InvalidRequest, refusal_of
from agent_task_planner.schema.graph import TaskGraph
from agent_task_planner.schema.numbers import Amount, Number

T = TypeVar("T")

# A caller may pass lists. They are kept as tuples, so that a checked request cannot change.
if TYPE_CHECKING:
    Many = Sequence[T]
    IdPair = Sequence[str]
else:
    Many = tuple[T, ...]
    IdPair = tuple[str, str]


def not_boolean(value: object) -> object:
    if value is True or value is False:
        raise PydanticCustomError("number_type", "Input should be a number")
    return value


Probability = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), BeforeValidator(not_boolean)]
Seconds = Annotated[
    float, Field(ge=0, le=limits.MAX_SECONDS, allow_inf_nan=False), BeforeValidator(not_boolean)
]
Ids = Annotated[Many[str], Field(max_length=limits.MAX_TASKS, fail_fast=True)]


class Value(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Task(Value):
    id: str = Field(min_length=1, max_length=limits.MAX_ID_LENGTH)
    utility: Amount
    cost: Amount
    success_probability: Probability | None = None
    title: str | None = Field(default=None, max_length=limits.MAX_TITLE_LENGTH)


class Prerequisite(Value):
    task: str
    requires: str


class Request(Value):
    """The tasks and constraints that all operations take."""

    tasks: Many[Task] = Field(
        max_length=limits.MAX_TASKS,
        fail_fast=True,
        description="utility and cost are numbers from 0; success_probability is 0 to 1, default 1",
    )
    conflicts: Many[IdPair] = Field(
        default=(),
        max_length=limits.MAX_CONSTRAINTS,
        fail_fast=True,
        description="Pairs of ids that cannot both run",
    )
    prerequisites: Many[Prerequisite] = Field(
        default=(),
        max_length=limits.MAX_CONSTRAINTS,
        fail_fast=True,
        description="task can run only after requires has succeeded",
    )

    required: Ids = Field(default=(), description="Ids that the plan must include")

    @cached_property
    def graph(self) -> TaskGraph:
        return TaskGraph(
            self.tasks, [(each.task, each.requires) for each in self.prerequisites], self.conflicts
        )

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


class SolveRequest(Request):
    time_limit_seconds: Seconds = Field(
        default=limits.DEFAULT_SECONDS,
        description=f"Default {limits.DEFAULT_SECONDS}, at most {limits.MAX_SECONDS}",
    )
    explain: bool = Field(
        default=False, description="Also say why each task is left out, and what more budget buys"
    )


class PlanRequest(SolveRequest):
    budget: Amount = Field(description="The most that the costs may add up to")


class NextActionRequest(SolveRequest):
    remaining_budget: Amount | None = Field(
        default=None, description="What is left now; finished tasks are not charged again"
    )
    budget: Amount | None = Field(default=None, description="Instead, before any attempt")
    succeeded: Ids = ()
    failed: Ids = Field(
        default=(), description="Attempted in vain: blocks dependants and rules out conflicts"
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
    def outcomes(self) -> dict[str, Many[str]]:
        return {name: getattr(self, name) for name in ("succeeded", "failed", "cancelled", "running")}

    def _check_ids(self, graph: TaskGraph) -> None:
        self._check_budget()
        listed_in: dict[str, str] = {}
        for outcome, ids in self.outcomes.items():
            graph.require_known(ids, outcome)
            for task_id in ids:
                if listed_in.setdefault(task_id, outcome) != outcome:
                    raise InvalidRequest(
                        f"Task {task_id!r} is in both {listed_in[task_id]} and {outcome}.",
                        "List it only under its latest outcome.",
                    )

    def _check_budget(self) -> None:
        hint = "Give remaining_budget alone: what is left to spend now."
        if self.budget is None and self.remaining_budget is None:
            raise InvalidRequest("remaining_budget is missing.", hint)
        if self.budget is not None and self.remaining_budget is not None:
            raise InvalidRequest("The request has both budget and remaining_budget.", hint)
        if self.budget is not None and self.attempted:
            raise InvalidRequest("After an attempt, budget could mean the whole or what is left.", hint)


class CheckRequest(Request):
    budget: Amount
    selected: Ids = Field(description="The ids in the plan, in any order")

    def _check_ids(self, graph: TaskGraph) -> None:
        graph.require_known(self.selected, "selected")
        graph.require_distinct(self.selected, "selected")
