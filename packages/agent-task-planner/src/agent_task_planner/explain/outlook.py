"""What other sizes of team would do, and how late the finish may be when estimates are off."""

from __future__ import annotations

from collections.abc import Iterator
from math import exp
from operator import add
from random import Random
from statistics import NormalDist, quantiles

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.dispatch import dispatch
from agent_task_planner.scheduling.project import TeamProblem, Timetable
from agent_task_planner.scheduling.solve import Effort, earliest_finish
from agent_task_planner.schema.numbers import Unit
from agent_task_planner.schema.results import Outlook, TeamFinish

_SIGMA = 0.5
"""Of the logarithm of real time over estimate."""
_MOST_RUNS = 400
_LEAST_RUNS = 20
_TASKS_IN_ALL_RUNS = 40_000
_ERRORS = 1_024
"""So many evenly spaced quantiles of the error are drawn from, which is quicker than drawing afresh."""
_FINER = 1_000
"""Runs count time in this many parts of the project's unit."""
_DIGITS = 3
"""Sampling leaves no more of a percentile's digits meaningful."""
_SMALL_TEAM = 8
_EFFORT_UP_TO_TASKS = ((300, Effort.MODERATE), (3_000, Effort.GLANCE))
"""For other teams than the caller's. More would take tenths of a second each, for a gain of a few percent."""


def outlook_of(best: Timetable, unit: Unit, clock: Clock) -> Outlook:
    clock.stage = "Explaining the schedule"
    runs = min(max(_TASKS_IN_ALL_RUNS // (len(best.starts) or 1), _LEAST_RUNS), _MOST_RUNS)
    median = ninetieth = None
    if spread := _percentiles(best, runs, clock):
        median, ninetieth = (float(f"{time / unit.parts:.{_DIGITS}g}") for time in spread)
    return Outlook(
        teams=list(_team_finishes(best, unit, clock)),
        finish_p50=median,
        finish_p90=ninetieth,
        assumption=(
            f"Each task takes its estimate times an independent log-normal error (median 1, sigma {_SIGMA}), "
            f"and free agents take tasks in the schedule's order; {runs} seeded runs."
        ),
    )


def _team_finishes(own: Timetable, unit: Unit, clock: Clock) -> Iterator[TeamFinish]:
    """Up to the smallest team that does as well as one without a limit."""
    project = own.project
    effort = next((each for most, each in _EFFORT_UP_TO_TASKS if len(project.duration) <= most), Effort.NONE)

    def schedule_for(agents: int | None, smaller: Timetable | None) -> Timetable:
        if agents == project.agents:
            return own
        team = earliest_finish(project.with_agents(agents), clock, effort)
        if smaller:  # Whatever a smaller team can do, this one can.
            team.offer(smaller.starts)
        return team

    unlimited = schedule_for(None, own)
    too_few, smaller = None, None
    for agents in _team_sizes(project):
        if clock.expired():
            return
        team = schedule_for(agents, smaller)
        enough = team.finish <= unlimited.finish
        while enough and too_few and agents - too_few > 1:  # The sizes have gaps, so halve the last one.
            middle = (too_few + agents) // 2
            between = schedule_for(middle, smaller)
            if between.finish <= unlimited.finish:
                agents, team = middle, between
            else:
                too_few = middle
        proved = team.optimal or team.finish <= unlimited.bound
        yield TeamFinish(agents=agents, finish=unit.number(team.finish), optimal=proved)
        if enough:
            return
        too_few, smaller = agents, team


def _team_sizes(project: TeamProblem) -> list[int]:
    """Every small size, then ever larger steps, with the project's own size and its neighbours."""
    smallest = max(len([task for task in project.running if project.duration[task]]), 1)
    largest = len(project.duration)
    sizes = {smallest, largest, *range(1, _SMALL_TEAM)}
    if project.agents < largest:
        sizes |= {project.agents - 1, project.agents, project.agents + 1}
    size = _SMALL_TEAM
    while size < largest:
        sizes |= {size, size * 3 // 2}
        size *= 2
    return sorted(size for size in sizes if smallest <= size <= largest)


def _percentiles(plan: Timetable, runs: int, clock: Clock) -> tuple[float, float] | None:
    """The 50th and the 90th, if free agents take tasks in the plan's order. None if time runs out."""
    project, random = plan.project, Random(0)
    order = project.order_of(plan.starts)
    spread = NormalDist(sigma=_SIGMA)
    errors = [round(_FINER * exp(spread.inv_cdf((step + 0.5) / _ERRORS))) for step in range(_ERRORS)]
    finishes = []
    for _ in range(runs):
        if clock.expired():
            return None
        drawn = random.choices(errors, k=len(order))
        duration = [estimate * error for estimate, error in zip(project.duration, drawn, strict=True)]
        finishes.append(max(map(add, dispatch(project, order, duration), duration), default=0) / _FINER)
    deciles = quantiles(finishes, n=10, method="inclusive")
    return deciles[4], deciles[8]
