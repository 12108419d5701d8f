"""The linear relaxation: a bound on the utility, and what each departure from it gives away.

The LP is solved in floating point; the bounds are then recomputed in integers from its prices. Any prices
from 0 give a true bound, so rounding can cost time but never the optimum.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import accumulate

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.bounds.fractional import Count, Fractional, fill_by_ratio

_ONE = 1 << 80
"""One unit of utility, in the fixed-point numbers that prices, margins and shortfalls are given in."""
TOLERANCE = 1e-6
_TOO_MANY_FOR_SIMPLEX = 5_000
_TASKS_A_RARE_CLIQUE = 50
"""On layered graphs so large the simplex solver takes seconds, and rare conflicts barely move the bound."""


class Relaxation:
    def __init__(
        self, problem: Problem, cliques: list[list[int]], clock: Clock, count: Count | None = None
    ) -> None:
        fractional = None if clock.expired() else _with_constraints(problem, cliques, count, clock)
        self.knows_constraints = fractional is not None or not (cliques or problem.prerequisites)
        if fractional is None:
            problem, cliques = problem._replace(prerequisites=[]), []
            fractional = fill_by_ratio(problem)
        if fractional.by_cuts:
            cliques = []
        self.problem, self.cliques = problem, cliques
        self.shares = fractional.shares
        self.utility_per_cost = max(fractional.cost_price, 0)
        self._cost_price, count_price = _fixed_point([fractional.cost_price, fractional.count_price])
        self.prerequisite_prices = _fixed_point(fractional.prerequisite_prices)
        self.clique_prices = _fixed_point(fractional.clique_prices)
        task_price, tasks_paid_for = (count.sign * count_price, count.limit) if count else (0, 0)
        self.margins = self._margins(task_price)
        """Each task's utility, less the price of all that it uses."""
        self._bound = (
            self._cost_price * problem.budget
            + task_price * tasks_paid_for
            + sum(self.clique_prices)
            + sum([margin for margin in self.margins if margin > 0])
        )

    def cap(self, best: Best) -> None:
        """Tell `best` the bound, and how little a plan that reaches it could cost."""
        bound = min(self._bound // _ONE, best.bound)
        spare = (self._bound - bound * _ONE) // self._cost_price if self._cost_price else self.problem.budget
        best.cap(bound, self.problem.budget - spare)

    def shortfall(self, best: Best) -> int:
        """The most that a plan can give away in margins and unused constraints, and still beat `best`."""
        unspent = self._cost_price * (self.problem.budget - best.cost + 1)
        return self._bound - best.utility * _ONE - (unspent if best.optimal else min(_ONE, unspent))

    def counted(self, best: Best, clock: Clock) -> Relaxation | None:
        """A tighter one, if this one has a number of tasks that no better plan can have.

        That is usual where utility follows cost, and there the plain bound is weak.
        """
        count = self._broken_count(best)
        return Relaxation(self.problem, self.cliques, clock, count) if count else None

    def _broken_count(self, best: Best) -> Count | None:
        problem, count = self.problem, sum(self.shares)
        most = bisect_right(list(accumulate(sorted(problem.cost))), problem.budget)
        if count > most + TOLERANCE:
            return Count(1, most)
        least = bisect_left([0, *accumulate(sorted(problem.utility, reverse=True))], best.utility)
        return Count(-1, least) if count < least - TOLERANCE else None

    def _margins(self, task_price: int) -> list[int]:
        problem, cost_price = self.problem, self._cost_price
        margins = [
            utility * _ONE - cost_price * cost - task_price
            for utility, cost in zip(problem.utility, problem.cost, strict=True)
        ]
        for (task, required), price in zip(problem.prerequisites, self.prerequisite_prices, strict=True):
            margins[task] -= price
            margins[required] += price
        for clique, price in zip(self.cliques, self.clique_prices, strict=True):
            for task in clique:
                margins[task] -= price
        return margins


def goes_by_cuts(problem: Problem, cliques: list[list[int]]) -> bool:
    """Whether minimum cuts solve the relaxation, in place of the simplex solver."""
    size = len(problem.cost)
    conflicts_are_negligible = size >= _TOO_MANY_FOR_SIMPLEX and len(cliques) * _TASKS_A_RARE_CLIQUE <= size
    if not problem.prerequisites or (cliques and not conflicts_are_negligible):
        return False
    from agent_task_planner.selection.bounds.cuts import suits_cuts

    return suits_cuts(problem)


def _with_constraints(
    problem: Problem, cliques: list[list[int]], count: Count | None, clock: Clock
) -> Fractional | None:
    """None if there are none, or they take too long. Each solver is imported only if it is needed."""
    if not count and goes_by_cuts(problem, cliques):
        from agent_task_planner.selection.bounds.cuts import fractional_by_cuts

        return fractional_by_cuts(problem)
    if cliques or problem.prerequisites or count:
        from agent_task_planner.selection.bounds.linear_program import solve_fractional

        return solve_fractional(problem, cliques, count, clock)
    return None


def _fixed_point(prices: list[float]) -> list[int]:
    return [int(price * _ONE) if price > 0 else 0 for price in prices]
