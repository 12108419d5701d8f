"""The general engine: OR-Tools' CP-SAT, first for the utility and then for the cost."""

from __future__ import annotations

from typing import Any, NamedTuple

# `cp_model` wraps these same classes, but loads pandas and builds models several times slower.
from ortools.sat.python import cp_model_helper as sat

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.bounds.cliques import few_cliques

# One worker gives the same plan every time. The default gap is a float, and wrong near 2^52.
_ALWAYS = "num_workers:1 absolute_gap_limit:0 catch_sigint_signal:false"
LEAN = (
    "cp_model_presolve:false cp_model_probing_level:0 symmetry_level:0 "
    "linearization_level:2 add_lp_constraints_lazily:false cut_level:0"
)
PRESOLVED = "linearization_level:2"
# With numbers from about 2^31, presolve has been seen to cut off the optimum and still report a proof.
_MOST_TO_PRESOLVE = 2**28


class _Attempt(NamedTuple):
    plan: list[int]
    lower_bound: int | None
    finished: bool


def cp_sat(best: Best, clock: Clock, style: str, effort: float) -> None:
    """`effort` is in CP-SAT's deterministic seconds, which do not depend on the machine's load."""
    problem = best.problem
    parameters = f"{_ALWAYS} {style} max_deterministic_time:{effort}"
    if max(sum(problem.utility), sum(problem.cost)) > _MOST_TO_PRESOLVE and style == PRESOLVED:
        parameters += " cp_model_presolve:false"
    loss = [-utility for utility in problem.utility]
    if not best.optimal:
        wanted = (-best.bound, -best.utility - 1)
        attempt = _minimize(problem, loss, wanted, problem.cost, problem.budget, parameters, clock)
        best.offer(attempt.plan)
        if attempt.finished:
            best.cap(best.utility)
        elif attempt.lower_bound is not None:
            best.cap(max(-attempt.lower_bound, best.utility))
    if best.optimal and best.cost > 0:
        wanted = (0, min(best.cost - 1, problem.budget))
        attempt = _minimize(problem, problem.cost, wanted, loss, -best.utility, parameters, clock)
        best.offer(attempt.plan)
        if not attempt.finished:
            return
    if best.optimal:
        best.settle()


def _minimize(
    problem: Problem,
    objective: list[int],
    wanted: tuple[int, int],
    limited: list[int],
    limit: int,
    parameters: str,
    clock: Clock,
) -> _Attempt:
    if clock.expired():
        return _Attempt([], None, False)
    tasks = list(problem.tasks)
    lowest = min(limit, sum([amount for amount in limited if amount < 0]))
    model = sat.CpModelProto()
    model.parse_text_format(
        "variables{domain:[0,1]}" * len(tasks)
        + f"objective{{vars:{tasks} coeffs:{objective} domain:{list(wanted)}}}"
        + f"constraints{{linear{{vars:{tasks} coeffs:{limited} domain:[{lowest},{limit}]}}}}"
        + _constraints(problem)
    )
    settings = sat.SatParameters()
    settings.parse_text_format(f"{parameters} max_time_in_seconds:{clock.seconds_left}")
    solver: Any = sat.SolveWrapper()
    solver.set_parameters(settings)
    response = clock.watch(lambda: solver.solve(model), solver.stop_search)
    status = sat.CpSolverStatus
    if response.status == status.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {response.solution_info}")
    plan = [task for task, taken in enumerate(response.solution) if taken]
    # Without a plan, a bound of 0 may only mean that the search never began.
    bound = response.inner_objective_lower_bound or None
    return _Attempt(plan, bound, response.status in (status.OPTIMAL, status.INFEASIBLE))


def _constraints(problem: Problem) -> str:
    """CP-SAT writes "not x" as ~x."""
    groups = few_cliques(problem) or []
    implied = problem.prerequisites + [(a, ~b) for a, b in problem.conflicts if a == b or not groups]
    rows = [f"enforcement_literal:{a} bool_and{{literals:{b}}}" for a, b in implied]
    rows += [f"at_most_one{{literals:{group}}}" for group in groups]
    return "".join([f"constraints{{{row}}}" for row in rows])
