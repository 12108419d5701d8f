"""What a caller may ask of a schedule."""

from __future__ import annotations

from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from agent_task_planner.schema import limits
from agent_task_planner.schema.errors import InvalidRequest
from agent_task_planner.schema.graph import TaskGraph, require_within_limit
from agent_task_planner.schema.numbers import Amount, as_number, exact, exact_sum
from agent_task_planner.schema.parts import (
    Attempts,
    Ids,
    Many,
    Prerequisite,
    Resource,
    Rules,
    Task,
    not_boolean,
)
from agent_task_planner.schema.requests import SolveRequest

_PLAIN_PREREQUISITE = {
    "type": "object",
    "required": ["task", "requires"],
    "properties": {"task": {"type": "string"}, "requires": {"type": "string"}},
}
"""A schedule refuses `requires_any`, so its tool does not offer it."""

TeamSize = Annotated[int, Field(ge=1), BeforeValidator(not_boolean)]


class TimedTask(Task):
    """Its cost is the time that it takes. Its utility matters only with a deadline."""

    utility: Amount = 1
    max_attempts: SkipJsonSchema[Attempts] = 1


class ScheduleRequest(SolveRequest):
    tasks: Many[TimedTask] = Field(
        max_length=limits.MAX_TASKS,
        fail_fast=True,
        description="cost is the time taken; 0 is a milestone, which needs no agent. utility defaults to 1",
    )
    prerequisites: Rules[Annotated[Prerequisite, WithJsonSchema(_PLAIN_PREREQUISITE)]] = ()
    explain: bool = Field(default=False, description="Also the finish by team size, and if estimates are off")
    agents: TeamSize | None = Field(default=None, description="Default: no limit")
    resources: Many[Resource] = Field(
        default=(),
        max_length=limits.MAX_RESOURCES,
        fail_fast=True,
        description="Held while tasks run, such as a file (capacity 1). amounts: one a task, default 1",
    )
    running: Ids = Field(default=(), description="Under way: these start at 0, and cost is the time left")
    deadline: Amount | None = Field(
        default=None, description="Do only the most utility that can finish by then"
    )

    def _check_ids(self, graph: TaskGraph) -> None:
        graph.require_known(self.running, "running")
        graph.require_distinct(self.running, "running")
        if choice := next((each for each in self.prerequisites if each.requires_any), None):
            raise InvalidRequest(
                f"A schedule cannot take requires_any, which {choice.task!r} has.",
                "Choose the option yourself or with plan_tasks, and give that one as requires.",
            )
        if self.conflicts and self.deadline is None:
            raise InvalidRequest(
                "conflicts leave tasks out, but without a deadline every task is scheduled.",
                "Give a deadline; or, if the tasks just cannot run at once, a resource of capacity 1.",
            )
        require_within_limit(sum([len(each.tasks) for each in self.resources]), "tasks in resources")
        graph.require_sound(self.resources, "resources", "resource")
        busy = {task_id for task_id in self.running if graph.cost[graph.number[task_id]]}
        if self.agents is not None and len(busy) > self.agents:
            raise InvalidRequest(
                f"{len(busy)} tasks are running, but agents is {self.agents}.",
                f"Give at least {len(busy)} agents, or list fewer tasks as running.",
            )
        for resource in self.resources:
            _check_resource(resource, busy)


def _check_resource(resource: Resource, busy: set[str]) -> None:
    name = f"resource {resource.id!r}"
    uses = resource.uses
    for task_id, amount in uses.items():
        if amount > resource.capacity:
            raise InvalidRequest(
                f"Task {task_id!r} takes {amount} of {name}, whose capacity is {resource.capacity}.",
                "It could never run. Raise the capacity, or lower the amount.",
            )
    holders = sorted(busy.intersection(uses)) if busy else []
    held = exact_sum([uses[task_id] for task_id in holders])
    if held > exact(resource.capacity):
        raise InvalidRequest(
            f"The running tasks {', '.join(map(repr, holders))} hold {as_number(held)} of {name}, "
            f"whose capacity is {resource.capacity}.",
            "Raise the capacity, or take one of them off the resource.",
        )
