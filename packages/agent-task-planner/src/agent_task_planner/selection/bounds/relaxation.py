"""The linear relaxation: a bound on the utility, and what each departure from it gives away.

The LP is solved in floating point; the bounds are then recomputed in integers from its prices. Any prices
from 0 give a true bound, so rounding can cost time but never the optimum.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import accumulate

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.bounds.fractional import Fractional, LinearRow, fill_by_ratio, rows_of

_ONE = 1 << 80
"""One unit of utility, in the fixed-point numbers that prices, margins and shortfalls are given in."""
TOLERANCE = 1e-6
_TOO_MANY_FOR_SIMPLEX = 5_000
_TASKS_A_RARE_CLIQUE = 50
"""On layered graphs so large the simplex solver takes seconds, and rare conflicts barely move the bound."""


class Relaxation:
    def __init__(
        self, problem: Problem, cliques: list[list[int]], clock: Clock, *extra_rows: LinearRow
    ) -> None:
        rows = [*rows_of(problem), *extra_rows]
        fractional = None if clock.expired() else _with_constraints(problem, cliques, rows, clock)
        self.knows_constraints = fractional is not None or not (cliques or problem.prerequisites or rows[1:])
        if fractional is None:
            problem = problem._replace(prerequisites=[])
            fractional = fill_by_ratio(problem)
        self.problem, self.cliques = problem, cliques if fractional.clique_prices else []
        self.shares = fractional.shares
        row_prices = [max(price, 0) for price in fractional.row_prices]
        row_prices += [0] * (len(rows) - len(row_prices))
        self.budget_prices = row_prices[: len(problem.allowances)]
        """The utility of one unit of each budget."""
        priced_rows = list(zip(rows, _fixed_point(row_prices), strict=True))
        self._cost_price = priced_rows[0][1]
        self.prerequisite_prices = _fixed_point(fractional.prerequisite_prices)
        self.clique_prices = _fixed_point(fractional.clique_prices)
        self.margins = self._margins(priced_rows[1:])
        """Each task's utility, less the price of all that it uses."""
        self._bound = (
            sum([price * row.limit for row, price in priced_rows])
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
        return best.slack_below(self._bound, self._cost_price, _ONE)

    def counted(self, best: Best, clock: Clock) -> Relaxation | None:
        """A tighter one, if this one has a number of tasks that no better plan can have.

        That is usual where utility follows cost, and there the plain bound is weak.
        """
        count = self._broken_count(best)
        return Relaxation(self.problem, self.cliques, clock, count) if count else None

    def _broken_count(self, best: Best) -> LinearRow | None:
        problem, count = self.problem, sum(self.shares)
        most = min([bisect_right(list(accumulate(sorted(cost))), room) for cost, room in problem.allowances])
        if count > most + TOLERANCE:
            return LinearRow(problem.tasks, [1] * len(problem.cost), most)
        least = bisect_left([0, *accumulate(sorted(problem.utility, reverse=True))], best.utility)
        return (
            LinearRow(problem.tasks, [-1] * len(problem.cost), -least) if count < least - TOLERANCE else None
        )

    def _margins(self, priced_rows: list[tuple[LinearRow, int]]) -> list[int]:
        problem, cost_price = self.problem, self._cost_price
        margins = [
            utility * _ONE - cost_price * cost
            for utility, cost in zip(problem.utility, problem.cost, strict=True)
        ]
        for row, price in priced_rows:
            for task, amount in zip(row.tasks, row.amounts, strict=True) if price else ():
                margins[task] -= price * amount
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
    problem: Problem, cliques: list[list[int]], rows: list[LinearRow], clock: Clock
) -> Fractional | None:
    """None if there are none, or they take too long. Each solver is imported only if it is needed."""
    if len(rows) == 1 and goes_by_cuts(problem, cliques):
        from agent_task_planner.selection.bounds.cuts import fractional_by_cuts

        return fractional_by_cuts(problem)
    if cliques or problem.prerequisites or len(rows) > 1:
        from agent_task_planner.selection.bounds.linear_program import solve_fractional

        return solve_fractional(problem, cliques, rows, clock)
    return None


def _fixed_point(prices: list[float]) -> list[int]:
    return [int(price * _ONE) if price > 0 else 0 for price in prices]
