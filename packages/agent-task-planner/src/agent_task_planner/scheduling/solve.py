"""Finding the earliest finish: a team's own schedule first, then each stage that is still in doubt."""

from __future__ import annotations

from enum import Enum
from itertools import count

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.bounds import team_work
from agent_task_planner.scheduling.dispatch import longest_chain_first
from agent_task_planner.scheduling.portfolio import rounds
from agent_task_planner.scheduling.project import TeamProblem, Timetable
from agent_task_planner.scheduling.stages import stages_of


class Effort(Enum):
    """How many of the portfolio's rounds to run."""

    NONE = 0
    GLANCE = 1
    QUICK = 2
    MODERATE = 3
    UNLIMITED = None


def earliest_finish(
    project: TeamProblem, clock: Clock, effort: Effort = Effort.UNLIMITED, target: int | None = None
) -> Timetable:
    """With a `target`, stop once it is met or shown to be out of reach."""
    best = _first_timetable(project, target)
    if best.settled or effort is Effort.NONE or clock.expired():
        return best
    clock.status = lambda: (
        f"The best schedule so far is within {best.finish / best.bound - 1:.2%} of the optimum"
    )
    stages = stages_of(project)
    parts = [best] if len(stages) == 1 else [_first_timetable(project.only(list(each))) for each in stages]
    searches = [(part, rounds(part, clock)) for part in parts]
    for _ in count() if effort.value is None else range(effort.value):
        for part, search in searches:
            if part.settled or clock.expired():
                continue
            for turn in next(search):
                if not part.settled:
                    turn()
        if len(parts) > 1:
            _join(best, parts)
        if best.settled or clock.expired():
            break
    return best


def _first_timetable(project: TeamProblem, target: int | None = None) -> Timetable:
    best = Timetable(project, longest_chain_first(project), target)
    best.raise_bound(team_work(project))
    return best


def _join(best: Timetable, stages: list[Timetable]) -> None:
    starts, opens = [], 0
    for stage in stages:
        starts += [opens + start for start in stage.starts]
        opens += stage.finish
    best.offer(starts)
    best.raise_bound(sum([stage.bound for stage in stages]))
