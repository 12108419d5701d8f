"""Solving the linear relaxation with OR-Tools' simplex solver, GLOP."""

from __future__ import annotations

from math import inf

from ortools.linear_solver.python import model_builder_helper as glop

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Problem
from agent_task_planner.selection.bounds.fractional import Count, Fractional

_PARAMETERS = (
    "use_preprocessing:false use_scaling:false use_dual_simplex:true dual_price_prioritize_norm:true "
    "max_deterministic_time:5"
)
_INSTANT_SIZE = 2_000
"""Tasks and rows. A model this small takes milliseconds, so it is not worth a thread."""


def solve_fractional(
    problem: Problem, cliques: list[list[int]], count: Count | None, clock: Clock
) -> Fractional | None:
    """None if it takes too long, as on a chain of many thousands of tasks."""
    utility_unit, cost_unit = max(problem.utility) / 100 or 1, max(problem.cost) or 1
    model = glop.ModelBuilderHelper()
    model.set_maximize(True)
    add_term = model.add_term_to_constraint

    def add_row(at_most: float) -> int:
        row: int = model.add_linear_constraint()
        model.set_constraint_lower_bound(row, -inf)
        model.set_constraint_upper_bound(row, at_most)
        return row

    budget = add_row(problem.budget / cost_unit)
    for utility, cost in zip(problem.utility, problem.cost, strict=True):
        task = model.add_var()
        model.set_var_lower_bound(task, 0.0)
        model.set_var_upper_bound(task, 1.0)
        model.set_var_objective_coefficient(task, utility / utility_unit)
        add_term(budget, task, cost / cost_unit)
    for task, required in problem.prerequisites:
        row = add_row(0.0)
        add_term(row, task, 1.0)
        add_term(row, required, -1.0)
    for clique in cliques:
        row = add_row(1.0)
        for task in clique:
            add_term(row, task, 1.0)
    last_clique = model.num_constraints()
    if count:
        row = add_row(count.sign * count.limit)
        for task in problem.tasks:
            add_term(row, task, count.sign)

    solver = glop.ModelSolverHelper("glop")
    solver.set_solver_specific_parameters(_PARAMETERS)
    solver.set_time_limit_in_seconds(clock.seconds_left)
    if model.num_variables() + model.num_constraints() <= _INSTANT_SIZE:
        solver.solve(model)
    else:
        clock.watch(lambda: solver.solve(model), solver.interrupt_solve)
    if solver.status() != glop.SolveStatus.OPTIMAL:
        return None
    shares = solver.variable_values().tolist()
    prices = [price * utility_unit for price in solver.dual_values().tolist()]
    first_clique = 1 + len(problem.prerequisites)
    return Fractional(
        shares,
        prices[0] / cost_unit,
        prices[1:first_clique],
        prices[first_clique:last_clique],
        *prices[last_clique:],
    )
