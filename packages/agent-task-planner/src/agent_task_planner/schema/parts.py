"""What requests are made of."""

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticCustomError

from agent_task_planner.schema import limits
from agent_task_planner.schema.numbers import Amount, Exact, exact_sum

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
Attempts = Annotated[
    int,
    Field(ge=1, le=limits.MAX_ATTEMPTS),
    BeforeValidator(lambda sent: 1 if sent is None else not_boolean(sent)),
]
Ids = Annotated[Many[str], Field(max_length=limits.MAX_TASKS, fail_fast=True)]
Rules = Annotated[Many[T], Field(max_length=limits.MAX_CONSTRAINTS, fail_fast=True)]


class Value(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Task(Value):
    id: str = Field(min_length=1, max_length=limits.MAX_ID_LENGTH)
    utility: Amount
    cost: Amount
    success_probability: Probability | None = None
    max_attempts: Attempts = 1
    title: str | None = Field(default=None, max_length=limits.MAX_TITLE_LENGTH)


class Prerequisite(Value):
    task: str
    requires: str | None = None
    requires_any: Ids | None = None

    @property
    def options(self) -> Sequence[str]:
        return self.requires_any or () if self.requires is None else (self.requires,)


class Resource(Value):
    """What some tasks take a share of: in a schedule while they run, and as another budget for good."""

    id: str = Field(min_length=1, max_length=limits.MAX_ID_LENGTH)
    capacity: Amount
    tasks: Ids
    amounts: Many[Amount] | None = None

    @property
    def uses(self) -> dict[str, Amount]:
        if self.amounts is None:
            return dict.fromkeys(self.tasks, 1)
        return dict(zip(self.tasks, self.amounts, strict=True))

    def used_by(self, ids: Container[str]) -> Exact:
        return exact_sum([amount for task_id, amount in self.uses.items() if task_id in ids])
