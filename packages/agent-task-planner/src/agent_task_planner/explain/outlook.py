"""The explanation of a schedule."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.outlook import SIGMA, percentiles, runs_for, team_finishes
from agent_task_planner.scheduling.project import Timetable
from agent_task_planner.schema.numbers import Unit
from agent_task_planner.schema.results import Outlook, TeamFinish

_DIGITS = 3
"""Sampling leaves no more of a percentile's digits meaningful."""


def outlook_of(best: Timetable, unit: Unit, clock: Clock) -> Outlook:
    clock.stage = "Explaining the schedule"
    median = ninetieth = None
    if spread := percentiles(best, clock):
        median, ninetieth = (float(f"{time / unit.parts:.{_DIGITS}g}") for time in spread)
    return Outlook(
        teams=[
            TeamFinish(agents=agents, finish=unit.number(finish), optimal=proved)
            for agents, finish, proved in team_finishes(best, clock)
        ],
        finish_p50=median,
        finish_p90=ninetieth,
        assumption=(
            f"Each task takes its estimate times an independent log-normal error (median 1, sigma {SIGMA}), "
            f"and free agents take tasks in the schedule's order; {runs_for(len(best.starts))} seeded runs."
        ),
    )
