"""Selection, with the team's time as its budget, gives a bound and a choice; then that is fitted in."""

from __future__ import annotations

from itertools import count

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Problem
from agent_task_planner.scheduling.bounds import narrow_start
from agent_task_planner.scheduling.deadline.shortlist import Shortlist
from agent_task_planner.scheduling.deadline.swapping import Swapping
from agent_task_planner.scheduling.project import Project
from agent_task_planner.scheduling.solve import Effort, earliest_finish
from agent_task_planner.selection.solve import solve_with

# Tuned on generated projects of 20 to 500 tasks with time for about half of the work.
_GROWTH = 3
_MOVES = 100
_RELAXED_SECONDS = 0.03
_SECONDS = 0.01
_MOST_TASKS_FOR_CP_SAT = 1_000
_SELECTION_SHARE = 0.5
"""Of the time limit, so that a huge selection leaves time to schedule it."""


def most_utility(
    project: Project, problem: Problem, promised: dict[int, int], deadline: int, clock: Clock
) -> tuple[dict[int, int], int]:
    """The start of each chosen task, and a bound on the utility. `promised` is a schedule in time."""
    in_time = [task for task in project.tasks if project.heads[task] + project.duration[task] <= deadline]
    open_part = problem._replace(budget=sum(problem.cost)).narrowed(promised, in_time)
    assert open_part, "the promised tasks do not conflict"
    kept = sorted(open_part.whole_plan(open_part.problem.viable().tasks))
    number = {task: place for place, task in enumerate(kept)}
    part = project.only(kept)
    deadline -= deadline % part.grain
    best = Shortlist(
        part, problem.only(kept, _team_time(part, deadline)), [number[task] for task in promised], deadline
    )
    best.offer({number[task]: start for task, start in promised.items()})
    if not best.optimal:
        clock.stage = "Choosing what fits the deadline"
        _search(best, clock)
    useful = best.problem.closure([*best.problem.without_waste(best.starts), *best.promised])
    return {kept[task]: best.starts[task] for task in sorted(useful)}, best.bound


def _team_time(project: Project, deadline: int) -> int:
    if not project.team:
        return sum(project.duration)
    _, unused = narrow_start(project.team, project.duration, project.heads)
    return project.agents * deadline - unused


def _search(best: Shortlist, clock: Clock) -> None:
    swapping = Swapping(best, clock)

    def fit(chosen: list[int], effort: Effort) -> None:
        found = earliest_finish(best.project.only(chosen), clock, effort, best.deadline)
        swapping.fill(dict(zip(chosen, found.starts, strict=True)))

    selection = solve_with(
        best.problem, best.promised, clock.share(_SELECTION_SHARE, clock.stage), thorough=False
    )
    assert selection, "the promised tasks are in time"
    best.cap(selection.bound)
    fit(selection.plan, Effort.MODERATE)
    if best.optimal:
        return
    swapping.fill(best.starts)

    from agent_task_planner.scheduling.cpsat import fits_cp_sat
    from agent_task_planner.scheduling.deadline.cpsat import cp_sat, relaxed_choice

    searchable = (
        len(best.problem.cost) <= _MOST_TASKS_FOR_CP_SAT
        and best.problem.fits_64_bits
        and fits_cp_sat(best.project, best.deadline)
    )
    for turn in count():
        effort = _GROWTH**turn
        if (
            searchable
            and turn < 2
            and not best.optimal
            and (chosen := relaxed_choice(best, clock, _RELAXED_SECONDS * effort))
        ):
            fit(chosen, Effort.MODERATE)
        swapping.run(_MOVES * effort)
        if searchable and not best.optimal:
            cp_sat(best, clock, _SECONDS * effort)
        if best.optimal or clock.expired():
            return
