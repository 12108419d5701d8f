"""From an order of the tasks to a schedule: each in turn goes to the earliest time at which it fits."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from math import inf
from operator import add, sub
from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.project import TeamProblem, Timetable


class Placement(NamedTuple):
    """A schedule, built from the start forwards or from the finish backwards."""

    finish: int
    ends: list[int]
    """Counted in the direction of building."""
    turned: list[int]
    """The tasks, last end first. Placed the other way in this order, they finish no later."""


def place(
    project: TeamProblem, order: list[int], *, backwards: bool = False, deadline: float = inf
) -> Placement:
    """In `order`, each task follows its prerequisites; if `backwards`, its dependants.

    A task that would end after the `deadline` holds nothing, and makes its dependants late as well.
    """
    waits_for = project.dependants if backwards else project.needs
    order = order if backwards else project.running_first(order)
    duration, (all_free, guards, demand, agents) = project.duration, project.packed
    times, free = [0], [all_free]  # From times[n] on, free[n] is left.
    open_from = 0  # No agent is free before this stretch.
    ends = [0] * len(duration)
    for task in order:
        length, wanted = duration[task], demand[task]
        start = times[open_from] if length else 0
        for other in waits_for[task]:
            if ends[other] > start:
                start = ends[other]
        if not length or start > deadline:
            ends[task] = start
            continue
        first = bisect_left(times, start)
        # Check from the far end, since a full stretch there rules out all the starts before it.
        while True:
            last = bisect_left(times, start + length, first)
            at = last - 1
            while at >= first and free[at] - wanted & guards == guards:
                at -= 1
            if at < first:
                break
            first = at + 1
            start = times[first]
        ends[task] = end = start + length
        if end > deadline:
            continue
        if last == len(times) or times[last] != end:
            times.insert(last, end)
            free.insert(last, free[last - 1])
        for at in range(first, last):
            free[at] -= wanted
        while agents and not free[open_from] & agents:
            open_from += 1
    return Placement(times[-1], ends, _turned(order, ends))


def _turned(order: Sequence[int], ends: list[int]) -> list[int]:
    """Equal ends are turned round too, so that a milestone stays on the right side of its neighbours."""
    turned = sorted(order, key=ends.__getitem__)
    turned.reverse()
    return turned


def starts_of(project: TeamProblem, forwards: Placement) -> list[int]:
    return list(map(sub, forwards.ends, project.duration))


def last_end_first(project: TeamProblem, starts: list[int]) -> list[int]:
    ends = list(map(add, starts, project.duration))
    return _turned(project.tasks, ends)


def justify(best: Timetable, clock: Clock) -> None:
    """Push all tasks to the finish and back to the start, which closes gaps, for as long as that helps."""
    project = best.project
    order = last_end_first(project, best.starts)
    while not best.settled and not clock.expired():
        forwards = place(project, place(project, order, backwards=True).turned)
        if forwards.finish >= best.finish:
            return
        best.offer(starts_of(project, forwards))
        order = forwards.turned
