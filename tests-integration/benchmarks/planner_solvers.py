"""The strongest solvers on a selection problem, each with one worker. OR-Tools ships the open ones.

Each takes the request and the time limit, builds its model, and returns a function that solves it and gives
(utility, proved); or None if the problem is not of its kind.
"""

import sys
from functools import cache, partial
from importlib import import_module

from ortools.algorithms.python import knapsack_solver
from ortools.linear_solver.python import model_builder
from ortools.sat.python import cp_model

from benchmarks.measuring import installed
from benchmarks.planner_problems import cp_sat_solution, textbook_model, textbook_rows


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
        return _judged(
            request, map(solver.value, taken.values()), status == model_builder.SolveStatus.OPTIMAL
        )

    return solve


def _judged(request, values, proved):
    """Within their tolerances, these solvers may overspend a large budget."""
    chosen = [task for task, value in zip(request["tasks"], values, strict=True) if value > 0.5]
    if sum(task["cost"] for task in chosen) > request["budget"]:
        return 0, False
    return sum(task["utility"] for task in chosen), proved


@cache
def _commercial(module):
    """From their makers' size-limited wheels."""
    sys.path += map(str, installed(module, module).glob("[Ll]ib/**/site-packages"))
    return import_module(module)


@cache
def _gurobi_environment():
    return _commercial("gurobipy").Env(params={"OutputFlag": 0, "Threads": 1, "MIPGap": 0})


def _gurobi(request, seconds):
    gurobi = _commercial("gurobipy")
    model = gurobi.Model(env=_gurobi_environment())
    model.Params.TimeLimit, model.ModelSense = seconds, gurobi.GRB.MAXIMIZE
    taken = {task["id"]: model.addVar(obj=task["utility"], vtype="B") for task in request["tasks"]}
    for terms, most in textbook_rows(request):
        model.addLConstr(gurobi.LinExpr([(each, taken[name]) for name, each in terms.items()]), "<", most)

    def solve():
        model.reset(1)
        model.optimize()
        return _judged(request, model.X, model.Status == gurobi.GRB.OPTIMAL)

    return solve


def _cplex(request, seconds):
    """It would remember a solution, so each solve takes a copy of the model."""
    cplex = _commercial("cplex")
    model, tasks = cplex.Cplex(), request["tasks"]
    model.objective.set_sense(model.objective.sense.maximize)
    model.variables.add(
        [task["utility"] for task in tasks], types="B" * len(tasks), names=[task["id"] for task in tasks]
    )
    rows, limits = zip(*textbook_rows(request), strict=True)
    model.linear_constraints.add([[list(row), list(row.values())] for row in rows], "L" * len(rows), limits)

    def prepared():
        copy = cplex.Cplex(model)
        copy.set_log_stream(None)
        copy.set_warning_stream(None)
        copy.set_results_stream(None)
        copy.parameters.threads.set(1)
        copy.parameters.timelimit.set(seconds)
        copy.parameters.mip.tolerances.mipgap.set(0)
        return copy

    copies = [prepared() for _ in range(8)]

    def solve():
        copies.insert(0, copy := copies.pop())
        copy.solve()
        return _judged(request, copy.solution.get_values(), copy.solution.get_status() in (101, 102))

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
OPEN = {
    "CP-SAT": tuned_cp_sat,
    "HiGHS": partial(_mip, "highs", "mip_rel_gap=0\nthreads=1\noutput_flag=false"),
    "SCIP": partial(_mip, "scip", "limits/gap = 0"),
}
COMMERCIAL = {"Gurobi": _gurobi, "CPLEX": _cplex}
KNAPSACKS = {
    "branching knapsack": partial(_knapsack, _KINDS.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER, 2**62),
    # Its table has an entry for each unit of the budget, and it does not keep to a time limit.
    "dynamic knapsack": partial(_knapsack, _KINDS.KNAPSACK_DIVIDE_AND_CONQUER_SOLVER, 10**6),
}
SOLVERS = OPEN | COMMERCIAL | KNAPSACKS
