"""Selection, with the team's time as its budget, gives a bound and a choice; then that is fitted in."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Problem
from agent_task_planner.scheduling.bounds import narrow_start
from agent_task_planner.scheduling.deadline.search import Search
from agent_task_planner.scheduling.deadline.shortlist import Shortlist
from agent_task_planner.scheduling.project import TeamProblem
from agent_task_planner.selection.plans import best_plan

_SELECTION_SHARE = 0.5
"""Of the time limit, so that a huge selection leaves time to schedule it."""


def most_utility(
    project: TeamProblem,
    problem: Problem,
    in_time: list[int],
    promised: dict[int, int],
    deadline: int,
    clock: Clock,
) -> tuple[dict[int, int], int]:
    """The start of each task chosen from `in_time`, and a bound on the utility. `promised` is in time."""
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


def _team_time(project: TeamProblem, deadline: int) -> int:
    if not project.team:
        return sum(project.duration)
    _, unused = narrow_start(project.team, project.duration, project.heads)
    return project.agents * deadline - unused


def _search(best: Shortlist, clock: Clock) -> None:
    search = Search(best, clock)
    selection = best_plan(
        best.problem, best.promised, clock.share(_SELECTION_SHARE, clock.stage), thorough=False
    )
    assert selection, "the promised tasks are in time"
    best.cap(selection.bound)
    search.fit(selection.plan, moves=0)
    turns = search.turns()
    while not best.optimal and not clock.expired():
        next(turns)()
