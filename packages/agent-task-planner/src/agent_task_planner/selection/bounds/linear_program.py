"""The relaxation as a linear program, for the simplex solver."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.native import glop
from agent_task_planner.problem import Problem
from agent_task_planner.selection.bounds.fractional import Fractional, LinearRow


def solve_fractional(
    problem: Problem, cliques: list[list[int]], rows: list[LinearRow], clock: Clock
) -> Fractional | None:
    """None if it takes too long."""
    utility_unit = max(problem.utility) / 100 or 1
    units = [max(map(abs, row.amounts), default=0) or 1 for row in rows]
    program: list[glop.Inequality] = [
        (zip(row.tasks, [amount / unit for amount in row.amounts], strict=True), row.limit / unit)
        for row, unit in zip(rows, units, strict=True)
    ]
    program += [(((task, 1.0), (required, -1.0)), 0.0) for task, required in problem.prerequisites]
    first_clique = len(program)
    program += [([(task, 1.0) for task in clique], 1.0) for clique in cliques]
    solution = glop.maximize([utility / utility_unit for utility in problem.utility], program, clock)
    if solution is None:
        return None
    prices = [price * utility_unit for price in solution.prices]
    return Fractional(
        shares=solution.values,
        row_prices=[price / unit for price, unit in zip(prices, units, strict=False)],
        prerequisite_prices=prices[len(rows) : first_clique],
        clique_prices=prices[first_clique:],
    )
