"""Longer heads and tails than the chains alone give: all that a task waits for must also fit the pools."""

from __future__ import annotations

from collections.abc import Iterable

from agent_task_planner.problem import bits, with_dependants, with_needs
from agent_task_planner.scheduling.project import TeamProblem, Timetable


def widen_margins(best: Timetable) -> None:
    """The steps grow with the square of the tasks."""
    project = best.project
    own = [1 << task for task in project.tasks]
    before, after = with_needs(project.prerequisites, own), with_dependants(project.prerequisites, own)
    heads = _margins(project, project.tasks, project.needs, before, _after_running(project))
    tails = _margins(project, reversed(project.tasks), project.dependants, after, [0] * len(before))
    best.margins = heads, tails
    best.raise_bound(max(map(sum, zip(heads, project.duration, tails, strict=True))))


def _after_running(project: TeamProblem) -> list[int]:
    """When the running tasks first leave room for each other task."""
    duration, (free, guards, demand, _) = project.duration, project.packed
    heads = [0] * len(duration)
    free -= sum([demand[task] for task in project.running])
    blocked = set(project.tasks).difference(project.running)
    for ending in sorted(project.running, key=duration.__getitem__):
        blocked = {task for task in blocked if free - demand[task] & guards != guards}
        for task in blocked:
            heads[task] = duration[ending]
        free += demand[ending]
    return heads


def _margins(
    project: TeamProblem,
    order: Iterable[int],
    waits_for: list[list[int]],
    relatives: list[int],
    margins: list[int],
) -> list[int]:
    duration, holds, agents = project.duration, project.holds, project.agents
    capacity = [pool.capacity for pool in project.resources]
    for task in order:
        margin = max([margins[task], *[margins[other] + duration[other] for other in waits_for[task]]])
        if len(waits_for[task]) > 1:
            team_work, work = 0, [0] * len(capacity)
            for other in sorted(bits(relatives[task] ^ 1 << task), key=margins.__getitem__, reverse=True):
                # None of the work so far can begin before this one's margin.
                opens, length = margins[other], duration[other]
                team_work += length
                if team_work > (margin - opens) * agents:
                    margin = opens + -(-team_work // agents)
                for pool, amount in holds[other]:
                    work[pool] += length * amount
                    if work[pool] > (margin - opens) * capacity[pool]:
                        margin = opens + -(-work[pool] // capacity[pool])
        margins[task] = margin + -margin % project.grain
    return margins
