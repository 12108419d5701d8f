"""Running GLOP, the simplex solver, on a linear program whose variables go from 0 to 1."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import Any, NamedTuple

import numpy as np

# `model_builder` wraps these same classes, but loads pandas.
from ortools.linear_solver.python import model_builder_helper as glop

from agent_task_planner.clock import Clock

_PARAMETERS = (
    "use_preprocessing:false use_scaling:false use_dual_simplex:true dual_price_prioritize_norm:true "
    "max_deterministic_time:5"
)
_INSTANT_SIZE = 2_000
"""Variables and rows. A model this small takes milliseconds, so it is not worth a thread."""

Inequality = tuple[Iterable[tuple[int, float]], float]
"""The (variable, coefficient) of each term, and the most that they may add up to."""


class Solution(NamedTuple):
    values: list[float]
    prices: list[float]
    """Of each row."""


def maximize(objective: list[float], rows: Iterable[Inequality], clock: Clock) -> Solution | None:
    """None if it takes too long, as on a chain of many thousands of variables."""
    model: Any = glop.ModelBuilderHelper()
    model.set_maximize(True)
    size = len(objective)
    model.add_var_array_with_bounds(np.zeros(size), np.ones(size), np.zeros(size, np.bool_), "")
    model.set_objective_coefficients(range(size), objective)
    add_term = model.add_term_to_constraint
    for terms, at_most in rows:
        row = model.add_linear_constraint()
        model.set_constraint_lower_bound(row, -inf)
        model.set_constraint_upper_bound(row, at_most)
        for variable, coefficient in terms:
            add_term(row, variable, coefficient)

    solver = glop.ModelSolverHelper("glop")
    solver.set_solver_specific_parameters(_PARAMETERS)
    solver.set_time_limit_in_seconds(clock.seconds_left)
    if model.num_variables() + model.num_constraints() <= _INSTANT_SIZE:
        solver.solve(model)
    else:
        clock.watch(lambda: solver.solve(model), solver.interrupt_solve)
    if solver.status() != glop.SolveStatus.OPTIMAL:
        return None
    return Solution(solver.variable_values().tolist(), solver.dual_values().tolist())
