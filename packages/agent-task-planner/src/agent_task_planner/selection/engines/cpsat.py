"""The general engine: OR-Tools' CP-SAT, first for the utility and then for the cost."""

from __future__ import annotations

from itertools import compress

from agent_task_planner.clock import Clock
from agent_task_planner.native.cp_sat import minimize
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.bounds.cliques import few_cliques

LEAN = (
    "cp_model_presolve:false cp_model_probing_level:0 symmetry_level:0 "
    "linearization_level:2 add_lp_constraints_lazily:false cut_level:0"
)
PRESOLVED = "linearization_level:2"
# With numbers from about 2^31, presolve has been seen to cut off the optimum and still report a proof.
_MOST_TO_PRESOLVE = 2**28


def cp_sat(best: Best, clock: Clock, style: str, effort: float) -> None:
    """`effort` is in CP-SAT's deterministic seconds."""
    problem = best.problem
    largest = max(sum(problem.utility), *[sum(each.amounts) for each in problem.allowances])
    if largest > _MOST_TO_PRESOLVE and style == PRESOLVED:
        style += " cp_model_presolve:false"
    loss = [-utility for utility in problem.utility]
    if not best.optimal:
        wanted = (-best.bound, -best.utility - 1)
        attempt = minimize(_model(problem, loss, wanted, problem.cost, problem.budget), style, effort, clock)
        best.offer(compress(problem.tasks, attempt.values))
        if attempt.finished:
            best.cap(best.utility)
        elif attempt.lower_bound is not None:
            best.cap(max(-attempt.lower_bound, best.utility))
    if best.optimal and best.cost > 0:
        wanted = (0, min(best.cost - 1, problem.budget))
        attempt = minimize(_model(problem, problem.cost, wanted, loss, -best.utility), style, effort, clock)
        best.offer(compress(problem.tasks, attempt.values))
        if not attempt.finished:
            return
    if best.optimal:
        best.settle()


def _model(
    problem: Problem, objective: list[int], wanted: tuple[int, int], limited: list[int], limit: int
) -> str:
    """The least sum of `objective` within the range `wanted`, while the sum of `limited` keeps to `limit`."""
    tasks = list(problem.tasks)
    return (
        "variables{domain:[0,1]}" * len(tasks)
        + f"objective{{vars:{tasks} coeffs:{objective} domain:{list(wanted)}}}"
        + _row(tasks, limited, limit)
        + "".join([_row(tasks, *each) for each in problem.other_budgets])
        + rules(problem)
    )


def _row(tasks: list[int], amounts: list[int], limit: int) -> str:
    lowest = min(limit, sum([amount for amount in amounts if amount < 0]))
    return f"constraints{{linear{{vars:{tasks} coeffs:{amounts} domain:[{lowest},{limit}]}}}}"


def rules(problem: Problem) -> str:
    """The prerequisites and conflicts, if variable n says whether task n is taken. "Not x" is ~x."""
    groups = few_cliques(problem) or []
    implied = problem.prerequisites + [(a, ~b) for a, b in problem.conflicts if a == b or not groups]
    rows = [f"enforcement_literal:{a} bool_and{{literals:{b}}}" for a, b in implied]
    rows += [f"at_most_one{{literals:{group}}}" for group in groups]
    rows += [f"bool_or{{literals:{[~task, *options]}}}" for task, options in problem.any_of]
    return "".join([f"constraints{{{row}}}" for row in rows])
