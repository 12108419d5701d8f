"""Selection, with the team's time as its budget, gives a bound and a choice; then that is fitted in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from random import Random

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Problem
from agent_task_planner.scheduling.bounds import narrow_start
from agent_task_planner.scheduling.deadline.shortlist import Shortlist
from agent_task_planner.scheduling.deadline.swapping import Swapping
from agent_task_planner.scheduling.placing import place
from agent_task_planner.scheduling.project import Project
from agent_task_planner.scheduling.solve import Effort, earliest_finish
from agent_task_planner.selection.solve import solve_with

# Tuned on generated projects of 20 to 500 tasks with time for about half of the work.
_GROWTH = 2
_MOVES = 60
_AFRESH = 1
_NOISE = 0.25
_LOAD = (0.85, 1.05)
_WINDOW = 30
_WINDOWS = 3
_WINDOW_SECONDS = 0.003
_CP_SAT_GROWTH = 10
_RELAXED_ROUNDS = 2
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
    search = _Search(best, clock)
    selection = solve_with(
        best.problem, best.promised, clock.share(_SELECTION_SHARE, clock.stage), thorough=False
    )
    assert selection, "the promised tasks are in time"
    best.cap(selection.bound)
    search.fit(selection.plan, moves=0)
    turns = search.turns()
    while not best.optimal and not clock.expired():
        next(turns)()


class _Search:
    def __init__(self, best: Shortlist, clock: Clock) -> None:
        self._best, self._clock = best, clock
        self._swapping = Swapping(best, clock)
        self._random = Random(0)

    def fit(self, chosen: list[int], moves: int, effort: Effort = Effort.MODERATE) -> None:
        best = self._best
        if chosen:
            found = earliest_finish(best.project.only(chosen), self._clock, effort, best.deadline)
            self._swapping.run(self._swapping.filled(dict(zip(chosen, found.starts, strict=True))), moves)

    def _choose_afresh(self, moves: int) -> None:
        """The best tasks for about the burden that is known to fit, which swapping would never reach."""
        best, random = self._best, self._random
        burdens = [round(burden * random.uniform(1 - _NOISE, 1 + _NOISE)) for burden in best.burdens]
        budget = round(sum([burdens[task] for task in best.starts]) * random.uniform(*_LOAD))
        problem = best.problem._replace(cost=burdens, budget=budget)
        if selection := solve_with(problem, best.promised, self._clock, thorough=False):
            self.fit(selection.plan, moves, Effort.QUICK)

    def _outside_a_window(self) -> dict[int, int]:
        """Starts for all but some neighbours in time: early for those before, and late for those after."""
        best = self._best
        duration = best.project.duration
        order = sorted(best.starts, key=lambda task: (2 * best.starts[task] + duration[task], task))
        first = self._random.randint(-_WINDOW // 4, len(order) - _WINDOW * 3 // 4)
        first = max(min(first, len(order) - _WINDOW), 0)
        from_the_end = place(best.project, order[::-1], backwards=True).ends
        late = {task: best.deadline - from_the_end[task] for task in order[first + _WINDOW :]}
        return {task: best.starts[task] for task in order[:first]} | late

    def turns(self) -> Iterator[Callable[[], object]]:
        """Without end, and with more effort each time round."""
        from agent_task_planner.scheduling.cpsat import fits_cp_sat
        from agent_task_planner.scheduling.deadline.cpsat import cp_sat, relaxed_choice

        best, clock = self._best, self._clock
        size = len(best.problem.cost)
        searchable = (
            size <= _MOST_TASKS_FOR_CP_SAT
            and best.problem.fits_64_bits
            and fits_cp_sat(best.project, best.deadline)
        )
        for turn in count():
            effort = _GROWTH**turn
            if searchable and turn < _RELAXED_ROUNDS:
                yield partial(self.fit, relaxed_choice(best, clock, _RELAXED_SECONDS * effort), moves=0)
            yield partial(self._swapping.run, best.starts, _MOVES * effort)
            if searchable:
                yield partial(cp_sat, best, clock, _SECONDS * _CP_SAT_GROWTH**turn)
            for _ in range(_AFRESH * effort):
                yield partial(self._choose_afresh, _MOVES)
            for _ in range(_WINDOWS * effort):
                if searchable and len(best.starts) > _WINDOW:
                    yield partial(cp_sat, best, clock, _WINDOW_SECONDS, self._outside_a_window())
