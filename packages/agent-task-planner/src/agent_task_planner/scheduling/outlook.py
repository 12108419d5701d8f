"""What other sizes of team would do, and how late the finish may be when estimates are off."""

from __future__ import annotations

from collections.abc import Iterator
from math import exp
from operator import add
from random import Random
from statistics import NormalDist, quantiles

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.dispatch import dispatch
from agent_task_planner.scheduling.project import Timetable
from agent_task_planner.scheduling.solve import Effort, earliest_finish

SIGMA = 0.5
"""Of the logarithm of real time over estimate."""
_MOST_RUNS = 400
_LEAST_RUNS = 20
_TASKS_IN_ALL_RUNS = 40_000
_ERRORS = 1_024
"""So many evenly spaced quantiles of the error are drawn from, which is quicker than drawing afresh."""
_FINER = 1_000
"""Runs count time in this many parts of the project's unit."""


def team_finishes(own: Timetable, clock: Clock) -> Iterator[tuple[int, int, bool]]:
    """(agents, finish, proved), up to the first team that does as well as one without a limit."""
    project = own.project
    unlimited = earliest_finish(project.with_agents(None), clock, Effort.MODERATE)
    unlimited.offer(own.starts)
    smallest = max(len([task for task in project.running if project.duration[task]]), 1)
    starts = None
    for agents in range(smallest, len(project.duration) + 1):
        if clock.expired():
            return
        team = (
            own
            if agents == project.agents
            else earliest_finish(project.with_agents(agents), clock, Effort.MODERATE)
        )
        # Whatever a smaller team can do, this one can.
        if starts and team is not own:
            team.offer(starts)
        starts = team.starts
        yield agents, team.finish, team.optimal or team.finish <= unlimited.bound
        if team.finish <= unlimited.finish:
            return


def runs_for(tasks: int) -> int:
    return min(max(_TASKS_IN_ALL_RUNS // (tasks or 1), _LEAST_RUNS), _MOST_RUNS)


def percentiles(plan: Timetable, clock: Clock) -> tuple[float, float] | None:
    """The 50th and the 90th, if free agents take tasks in the plan's order. None if time runs out."""
    project, random = plan.project, Random(0)
    order = project.order_of(plan.starts)
    spread = NormalDist(sigma=SIGMA)
    errors = [round(_FINER * exp(spread.inv_cdf((step + 0.5) / _ERRORS))) for step in range(_ERRORS)]
    finishes = []
    for _ in range(runs_for(len(order))):
        if clock.expired():
            return None
        drawn = random.choices(errors, k=len(order))
        duration = [estimate * error for estimate, error in zip(project.duration, drawn, strict=True)]
        finishes.append(max(map(add, dispatch(project, order, duration), duration), default=0) / _FINER)
    deciles = quantiles(finishes, n=10, method="inclusive")
    return deciles[4], deciles[8]
