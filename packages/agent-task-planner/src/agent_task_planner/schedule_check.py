"""The judge of schedules. It reads the request as it was sent and shares no code with the engines."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from operator import lt
from typing import NamedTuple

from agent_task_planner.schema.numbers import Exact, Unit, exact
from agent_task_planner.schema.parts import Resource
from agent_task_planner.schema.schedule_request import ScheduleRequest


class Booking(NamedTuple):
    """A schedule in columns. Times are counted in the largest unit that makes all costs whole."""

    ids: list[str]
    agents: list[int | None]
    starts: list[int]
    finish: int


def schedule_faults(request: ScheduleRequest, booking: Booking) -> Iterator[str]:
    unit, costs = Unit.counting([task.cost for task in request.tasks])
    cost = dict(zip([task.id for task in request.tasks], costs, strict=True))
    start = dict(zip(booking.ids, booking.starts, strict=True))
    end = {task: time + cost[task] for task, time in start.items()}
    if len(start) < len(booking.ids):
        yield "A task is scheduled twice."
    if min(booking.starts, default=0) < 0 or max(end.values(), default=0) != booking.finish:
        yield "The schedule does not run from 0 to its finish."
    running = set(request.running)
    yield from (f"{task!r} is running, but does not start at 0." for task in running if start.get(task) != 0)
    for each in request.prerequisites:
        task, need = each.task, each.requires
        if task in start and (need not in end or end[need] > start[task]) and task not in running:
            yield f"{task!r} starts before {need!r} has ended."
    yield from _choice_faults(request, end, unit)
    yield from _agent_faults(request, booking, end)
    for resource in request.resources:
        if _is_overused(resource, start, end):
            yield f"Resource {resource.id!r} is used beyond its capacity."


def _choice_faults(request: ScheduleRequest, end: dict[str, int], unit: Unit) -> Iterator[str]:
    if request.deadline is None:
        if len(end) < len(request.tasks):
            yield "A task is not scheduled."
        return
    deadline = unit.within(request.deadline)
    may_overrun = set(request.running).difference(request.required)
    yield from (
        f"{task!r} ends too late." for task in end if end[task] > deadline and task not in may_overrun
    )
    yield from (f"{task!r} is required." for task in request.required if task not in end)
    yield from (f"{a!r} conflicts with {b!r}." for a, b in request.conflicts if a in end and b in end)


def _agent_faults(request: ScheduleRequest, booking: Booking, end: dict[str, int]) -> Iterator[str]:
    """The rows are in order of their starts, so each agent's next task must begin after its last."""
    free_from: dict[int, int] = {}
    for task, agent, start in zip(booking.ids, booking.agents, booking.starts, strict=True):
        if agent is not None:
            if start < free_from.get(agent, 0):
                yield f"Agent {agent} is still busy when {task!r} starts."
            free_from[agent] = end[task]
        elif end[task] > start:
            yield f"{task!r} has no agent."
    if request.agents and not all(1 <= agent <= request.agents for agent in free_from):
        yield "The schedule uses an agent that the team does not have."


def _is_overused(resource: Resource, start: dict[str, int], end: dict[str, int]) -> bool:
    if resource.amounts is None:
        # With room for k, each task may start once the task k places earlier, by ends, has ended.
        holders = start.keys() & resource.tasks
        starts, ends = sorted(map(start.__getitem__, holders)), sorted(map(end.__getitem__, holders))
        return any(map(lt, starts[int(resource.capacity) :], ends))
    changes: list[tuple[int, Exact]] = []
    for task, amount in zip(resource.tasks, map(exact, resource.amounts), strict=True):
        if task in start:
            changes += (start[task], amount), (end[task], -amount)
    changes.sort()
    return max(accumulate([change for _, change in changes]), default=0) > exact(resource.capacity)
