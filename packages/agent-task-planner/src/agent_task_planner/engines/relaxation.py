"""The linear relaxation: a bound on the utility, and which tasks every better plan must take or leave.

It is solved in floats, but only to suggest prices. Any prices from 0 give a true bound, and everything that
follows from them is worked out in whole numbers, so rounding can cost time but never the optimum.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from heapq import heapify, heappop, heappush
from itertools import accumulate
from math import inf
from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem

_ONE = 1 << 80
"""One unit of utility, in the fixed-point numbers used here."""
_TOLERANCE = 1e-6


class Fractional(NamedTuple):
    """A solution that may take parts of tasks, and the price of each constraint in utility."""

    shares: list[float]
    cost_price: float
    prerequisite_prices: list[float]
    clique_prices: list[float]
    count_price: float = 0


class Count(NamedTuple):
    """Every better plan has at most `limit` tasks if `sign` is 1, and at least that many if it is -1."""

    sign: int
    limit: int


class Core(NamedTuple):
    taken: list[int]
    free: list[int]
    complete: bool
    """Every better plan lies inside it."""


def conflict_cliques(problem: Problem, most: int) -> list[list[int]] | None:
    """Groups that each allow one task and together cover all conflicts. None if it takes more than `most`."""
    rivals: dict[int, set[int]] = defaultdict(set)
    pairs = [(first, second) for first, second in problem.conflicts if first != second]
    for first, second in pairs:
        rivals[first].add(second)
        rivals[second].add(first)
    covered: dict[int, set[int]] = defaultdict(set)
    cliques: list[list[int]] = []
    for first, second in pairs:
        if second in covered[first]:
            continue
        if len(cliques) == most:
            return None
        clique = [first, second]
        candidates = rivals[first] & rivals[second]
        while candidates:
            clique.append(min(candidates))
            candidates &= rivals[clique[-1]]
        for task in clique:
            covered[task].update(clique)
        cliques.append(clique)
    return cliques


class Relaxation:
    def __init__(
        self, problem: Problem, cliques: list[list[int]], clock: Clock, count: Count | None = None
    ) -> None:
        fractional = None
        if (cliques or problem.prerequisites or count) and not clock.expired():
            from agent_task_planner.engines.simplex import solve_fractional

            fractional = solve_fractional(problem, cliques, count, clock)
        self.knows_constraints = fractional is not None or not (cliques or problem.prerequisites)
        if fractional is None:
            problem, cliques = problem._replace(prerequisites=[]), []
            fractional = _fill_by_ratio(problem)
        self._problem, self._cliques = problem, cliques
        self.shares = fractional.shares
        self.cost_price = max(fractional.cost_price, 0)
        self._cost_price = int(self.cost_price * _ONE)
        self._prerequisite_prices = [int(p * _ONE) if p > 0 else 0 for p in fractional.prerequisite_prices]
        self._clique_prices = [int(p * _ONE) if p > 0 else 0 for p in fractional.clique_prices]
        margins = self._margins()
        self._bound = self._cost_price * problem.budget + sum(self._clique_prices)
        if count:
            price = count.sign * int(max(fractional.count_price, 0) * _ONE)
            margins = [margin - price for margin in margins]
            self._bound += price * count.limit
        self._bound += sum([margin for margin in margins if margin > 0])

        self._taken = [task for task, share in enumerate(self.shares) if share > 1 - _TOLERANCE]
        self._left = [task for task, share in enumerate(self.shares) if share < _TOLERANCE]
        self._split = [
            task for task, share in enumerate(self.shares) if _TOLERANCE <= share <= 1 - _TOLERANCE
        ]
        self._firmness = [0] * len(margins)
        """The least that a plan falls short of the bound if it differs from the relaxation on this task."""
        for task in self._taken:
            self._firmness[task] = max(margins[task], 0)
        for task in self._left:
            self._firmness[task] = max(-margins[task], 0)
        if cliques or problem.prerequisites:
            self._spread_firmness()
        self._taken.sort(key=self._firmness.__getitem__)
        self._left.sort(key=self._firmness.__getitem__)

    def cap(self, best: Best) -> None:
        """Tell `best` the bound, and how little a plan that reaches it could cost."""
        bound = min(self._bound // _ONE, best.bound)
        spare = (self._bound - bound * _ONE) // self._cost_price if self._cost_price else self._problem.budget
        best.cap(bound, self._problem.budget - spare)

    def in_doubt(self, best: Best) -> int:
        """The size of the complete core."""
        return sum(self._doubtful(best)) + len(self._split)

    def _doubtful(self, best: Best) -> list[int]:
        """How many of the tasks taken, and of those left, could be otherwise in a plan that beats `best`."""
        unspent = self._cost_price * (self._problem.budget - best.cost + 1)
        shortfall = self._bound - best.utility * _ONE - (unspent if best.optimal else min(_ONE, unspent))
        return [
            bisect_right(side, shortfall, key=self._firmness.__getitem__)
            for side in (self._taken, self._left)
        ]

    def counted(self, best: Best, clock: Clock) -> Relaxation | None:
        """A tighter one, if this one has a number of tasks that no better plan can have.

        That is usual where utility follows cost, and there the plain bound is weak.
        """
        count = self._broken_count(best)
        return Relaxation(self._problem, self._cliques, clock, count) if count else None

    def _broken_count(self, best: Best) -> Count | None:
        problem, count = self._problem, sum(self.shares)
        most = bisect_right(list(accumulate(sorted(problem.cost))), problem.budget)
        if count > most + _TOLERANCE:
            return Count(1, most)
        least = bisect_left([0, *accumulate(sorted(problem.utility, reverse=True))], best.utility)
        return Count(-1, least) if count < least - _TOLERANCE else None

    def core(self, width: int, best: Best) -> Core:
        """Reopen about `width` of the least firm tasks on each side, and all that the relaxation split."""
        taken, left = self._doubtful(best)
        complete = taken + left <= 3 * width + len(self._split)
        if not complete:
            taken, left = min(taken, width), min(left, width)
        return Core(self._taken[taken:], self._taken[:taken] + self._left[:left] + self._split, complete)

    def _margins(self) -> list[int]:
        """Each task's utility, less the price of all that it uses."""
        problem, cost_price = self._problem, self._cost_price
        margins = [
            utility * _ONE - cost_price * cost
            for utility, cost in zip(problem.utility, problem.cost, strict=True)
        ]
        for (task, required), price in zip(problem.prerequisites, self._prerequisite_prices, strict=True):
            margins[task] -= price
            margins[required] += price
        for clique, price in zip(self._cliques, self._clique_prices, strict=True):
            for task in clique:
                margins[task] -= price
        return margins

    def _spread_firmness(self) -> None:
        """A task is as firm as one that drags it along, up to the price of letting the two part."""
        drags = self._drags()
        firmness = self._firmness
        queue = [(-firmness[task], task) for task in drags if firmness[task]]
        heapify(queue)
        while queue:
            _, task = heappop(queue)
            own = firmness[task]
            for other, limit in drags.pop(task, ()):
                if (strength := own if own < limit else int(limit)) > firmness[other]:
                    firmness[other] = strength
                    heappush(queue, (-strength, other))

    def _drags(self) -> dict[int, list[tuple[int, float]]]:
        taken, left = set(self._taken), set(self._left)
        drags: dict[int, list[tuple[int, float]]] = defaultdict(list)

        def bind(leader: int, follower: int, price: int) -> None:
            drags[leader].append((follower, inf))
            if price:
                drags[follower].append((leader, price))

        for (task, required), price in zip(
            self._problem.prerequisites, self._prerequisite_prices, strict=True
        ):
            if task in taken and required in taken:
                bind(task, required, price)
            elif task in left and required in left:
                bind(required, task, price)
        for clique, price in zip(self._cliques, self._clique_prices, strict=True):
            for winner in taken.intersection(clique):
                for loser in left.intersection(clique):
                    bind(winner, loser, price if len(clique) == 2 else 0)
        return drags


def _fill_by_ratio(problem: Problem) -> Fractional:
    shares = [0.0] * len(problem.cost)
    room = problem.budget
    for task in problem.by_ratio():
        cost = problem.cost[task]
        if cost > room:
            shares[task] = room / cost
            return Fractional(shares, problem.utility[task] / cost, [], [])
        shares[task] = 1
        room -= cost
    return Fractional(shares, 0, [], [])
