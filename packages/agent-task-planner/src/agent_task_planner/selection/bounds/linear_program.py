"""The relaxation as a linear program, for the simplex solver."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.native.glop import Row, maximize
from agent_task_planner.problem import Problem
from agent_task_planner.selection.bounds.fractional import Count, Fractional


def solve_fractional(
    problem: Problem, cliques: list[list[int]], count: Count | None, clock: Clock
) -> Fractional | None:
    """None if it takes too long."""
    utility_unit, cost_unit = max(problem.utility) / 100 or 1, max(problem.cost) or 1
    rows: list[Row] = [(enumerate([cost / cost_unit for cost in problem.cost]), problem.budget / cost_unit)]
    rows += [(((task, 1.0), (required, -1.0)), 0.0) for task, required in problem.prerequisites]
    first_clique = len(rows)
    rows += [([(task, 1.0) for task in clique], 1.0) for clique in cliques]
    last_clique = len(rows)
    if count:
        rows.append(([(task, count.sign) for task in problem.tasks], count.sign * count.limit))
    solution = maximize([utility / utility_unit for utility in problem.utility], rows, clock)
    if solution is None:
        return None
    prices = [price * utility_unit for price in solution.prices]
    return Fractional(
        shares=solution.values,
        cost_price=prices[0] / cost_unit,
        prerequisite_prices=prices[1:first_clique],
        clique_prices=prices[first_clique:last_clique],
        count_price=prices[last_clique] if count else 0,
    )
