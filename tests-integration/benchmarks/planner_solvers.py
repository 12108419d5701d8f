"""The strongest open solvers on a selection problem, each with one worker. OR-Tools ships all of them.

Each takes the request and the time limit, builds its model, and returns a function that solves it and gives
(utility, proved); or None if the problem is not of its kind.
"""

from functools import partial

from ortools.algorithms.python import knapsack_solver
from ortools.linear_solver.python import model_builder
from ortools.sat.python import cp_model

from benchmarks.planner_problems import cp_sat_solution, textbook_model


def tuned_cp_sat(request, seconds):
    model, taken = textbook_model(cp_model.CpModel(), request)
    return partial(cp_sat_solution, model, taken, request, seconds, num_workers=1, linearization_level=2)


def _mip(name, parameters, request, seconds):
    model, taken = textbook_model(model_builder.Model(), request)

    def solve():
        solver = model_builder.Solver(name)
        solver.set_time_limit_in_seconds(seconds)
        solver.set_solver_specific_parameters(parameters)
        status = solver.solve(model)
        if status not in (model_builder.SolveStatus.OPTIMAL, model_builder.SolveStatus.FEASIBLE):
            return 0, False
        chosen = [task for task in request["tasks"] if solver.value(taken[task["id"]]) > 0.5]
        # Within their tolerances, these solvers may overspend a large budget.
        if sum(task["cost"] for task in chosen) > request["budget"]:
            return 0, False
        return sum(task["utility"] for task in chosen), status == model_builder.SolveStatus.OPTIMAL

    return solve


def _knapsack(kind, most_budget, request, seconds):
    if request.get("conflicts") or request.get("prerequisites") or request["budget"] > most_budget:
        return None
    utility, cost = ([task[field] for task in request["tasks"]] for field in ("utility", "cost"))

    def solve():
        solver = knapsack_solver.KnapsackSolver(kind, "")
        solver.set_time_limit(seconds)
        solver.init(utility, [cost], [request["budget"]])
        return solver.solve(), solver.is_solution_optimal()

    return solve


_KINDS = knapsack_solver.SolverType
SOLVERS = {
    "CP-SAT": tuned_cp_sat,
    "HiGHS": partial(_mip, "highs", "mip_rel_gap=0\nthreads=1\noutput_flag=false"),
    "SCIP": partial(_mip, "scip", "limits/gap = 0"),
    "branching knapsack": partial(_knapsack, _KINDS.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER, 2**62),
    # Its table has an entry for each unit of the budget, and it does not keep to a time limit.
    "dynamic knapsack": partial(_knapsack, _KINDS.KNAPSACK_DIVIDE_AND_CONQUER_SOLVER, 10**6),
}
