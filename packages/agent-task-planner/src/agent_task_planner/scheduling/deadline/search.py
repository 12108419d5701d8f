"""The engines for a deadline, in turn. Effort is counted in steps, and chance is seeded."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from random import Random

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.deadline.shortlist import Shortlist
from agent_task_planner.scheduling.deadline.swapping import Swapping
from agent_task_planner.scheduling.solve import Effort, earliest_finish
from agent_task_planner.selection.plans import best_plan

# Tuned on generated projects of 20 to 500 tasks, and on PSPLIB, with time for about half of the work.
_GROWTH = 2
_MOVES = 60
_MOST_TASKS_FOR_CP_SAT = 1_000
_RELAXED_ROUNDS = 2
_RELAXED_SECONDS = 0.03
_SECONDS = 0.01
_CP_SAT_GROWTH = 10
"""Each turn of CP-SAT starts afresh, and where resources are scarce one long turn does best."""
_NOISE = 0.25
_LOAD = (0.85, 1.05)
"""For a fresh choice: how far each burden is blurred, and its budget as a share of the best one's burden."""


class Search:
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
        if selection := best_plan(problem, best.promised, self._clock, thorough=False):
            self.fit(selection.plan, moves, Effort.QUICK)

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
            for _ in range(effort):
                yield partial(self._choose_afresh, _MOVES)
