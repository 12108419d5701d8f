"""Running OR-Tools' dynamic programme for a knapsack. Its time is the items times the capacity."""

from __future__ import annotations

from ortools.algorithms.python import knapsack_solver  # type: ignore[import-untyped]

MOST_PROFIT = 2**62
"""The profits must add up to less."""

_KIND = knapsack_solver.SolverType.KNAPSACK_DIVIDE_AND_CONQUER_SOLVER


def most_profitable(profits: list[int], weights: list[int], capacity: int) -> list[bool]:
    """Whether each item is taken. It cannot be interrupted."""
    solver = knapsack_solver.KnapsackSolver(_KIND, "")
    solver.init(profits, [weights], [capacity])
    solver.solve()
    return list(map(solver.best_solution_contains, range(len(profits))))
