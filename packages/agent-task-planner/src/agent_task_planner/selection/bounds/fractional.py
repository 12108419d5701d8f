"""Plans that may take parts of tasks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from agent_task_planner.problem import Problem


class Fractional(NamedTuple):
    """A solution that may take parts of tasks, and the price of each constraint in utility."""

    shares: list[float]
    row_prices: list[float]
    """The budget's comes first."""
    prerequisite_prices: list[float]
    clique_prices: list[float]
    """Empty if the method does not see the conflicts."""


class LinearRow(NamedTuple):
    """The amounts of those of `tasks` that a plan takes add up to at most `limit`."""

    tasks: Sequence[int]
    amounts: list[int]
    limit: int


def rows_of(problem: Problem) -> list[LinearRow]:
    """The budgets in their order, and then the choices."""
    budgets = [LinearRow(problem.tasks, *each) for each in problem.allowances]
    return budgets + [
        LinearRow([task, *options], [1, *[-1] * len(options)], 0) for task, options in problem.any_of
    ]


def fill_by_ratio(problem: Problem) -> Fractional:
    """The best one, if the budget is the only constraint."""
    shares = [0.0] * len(problem.cost)
    room = problem.budget
    for task in problem.by_ratio():
        cost = problem.cost[task]
        if cost > room:
            shares[task] = room / cost
            return Fractional(shares, [problem.utility[task] / cost], [], [])
        shares[task] = 1
        room -= cost
    return Fractional(shares, [0], [], [])
