"""Plans that may take parts of tasks."""

from __future__ import annotations

from typing import NamedTuple

from agent_task_planner.problem import Problem


class Fractional(NamedTuple):
    """A solution that may take parts of tasks, and the price of each constraint in utility."""

    shares: list[float]
    cost_price: float
    prerequisite_prices: list[float]
    clique_prices: list[float]
    count_price: float = 0
    by_cuts: bool = False
    """Found by minimum cuts, which do not see the conflicts."""


class Count(NamedTuple):
    """Every better plan has at most `limit` tasks if `sign` is 1, and at least that many if it is -1."""

    sign: int
    limit: int


def fill_by_ratio(problem: Problem) -> Fractional:
    """The best one, if the budget is the only constraint."""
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
