"""The library: select tasks, choose the next action, check a plan.

Bad input raises `InvalidRequest` when the request is built. Setting the `cancelled` event ends a solve with
`Cancelled`, and `progress` is called about twice a second.
"""

from __future__ import annotations

from collections.abc import Collection
from threading import Event
from typing import Any

from agent_task_planner.clock import Cancelled, Clock, Progress
from agent_task_planner.explain import notes
from agent_task_planner.explain.left_out import Explainer
from agent_task_planner.feasibility import violations
from agent_task_planner.replan.advice import advise
from agent_task_planner.replan.obstacles import self_defeating
from agent_task_planner.replan.odds import Odds
from agent_task_planner.replan.situation import situation_of
from agent_task_planner.schema.errors import InvalidRequest
from agent_task_planner.schema.requests import (
    CheckRequest,
    NextActionRequest,
    PlanRequest,
    Prerequisite,
    Request,
    Task,
)
from agent_task_planner.schema.results import CheckResult, NextActionResult, PlanResult
from agent_task_planner.selection.solve import solve

__all__ = [
    "Cancelled",
    "CheckRequest",
    "CheckResult",
    "InvalidRequest",
    "NextActionRequest",
    "NextActionResult",
    "PlanRequest",
    "PlanResult",
    "Prerequisite",
    "Task",
    "check_plan",
    "plan_next_action",
    "select_tasks",
]


def select_tasks(
    request: PlanRequest, *, cancelled: Event | None = None, progress: Progress | None = None
) -> PlanResult:
    """The plan with the most utility, and of those the cheapest, if every task succeeds."""
    clock = Clock(request.time_limit_seconds, cancelled, progress)
    graph = request.graph
    problem = graph.problem(request.budget)
    stopped = self_defeating(problem)
    best = solve(problem, clock)
    return PlanResult(
        **_checked_plan(request, graph.names(best.plan), request.budget),
        optimal=best.optimal,
        upper_bound=best.bound,
        notes=notes.on_plan(request, stopped, best) or None,
        explanation=Explainer(best, graph.ids, clock).explain(request, stopped) if request.explain else None,
    )


def plan_next_action(
    request: NextActionRequest, *, cancelled: Event | None = None, progress: Progress | None = None
) -> NextActionResult:
    """The task to attempt now that gains the most on average, given all outcomes so far."""
    clock = Clock(request.time_limit_seconds, cancelled, progress)
    situation = situation_of(request)
    advice = advise(Odds(situation.problem, situation.chance), clock, thorough=request.explain)
    order = [situation.ids[task] for task in advice.order]
    attempted = request.succeeded + request.failed + request.running
    explainer = Explainer(advice.best, situation.ids, clock, advice.committed, advice.scale)
    return NextActionResult(
        action=order[0] if order else None,
        reason=notes.why_act(situation, advice) if order else notes.why_stop(request, situation, advice),
        expected_utility=round(advice.expected_utility, 9),
        optimal=advice.optimal,
        **_checked_plan(request, order, request.remaining_budget, request.succeeded, attempted),
        notes=notes.on_advice(request, situation.stopped, advice) or None,
        explanation=explainer.explain(request, situation.stopped) if request.explain else None,
    )


def check_plan(request: CheckRequest) -> CheckResult:
    """Whether `selected` keeps to the budget and all constraints, and each one that it breaks."""
    found = violations(request, request.selected, request.budget)
    graph = request.graph
    plan = [graph.number[task_id] for task_id in request.selected]
    problem = graph.problem(request.budget)
    return CheckResult(
        feasible=not found,
        violations=found,
        total_utility=problem.utility_of(plan),
        total_cost=problem.cost_of(plan),
    )


def _checked_plan(
    request: Request,
    order: list[str],
    budget: int,
    succeeded: Collection[str] = (),
    attempted: Collection[str] = (),
) -> dict[str, Any]:
    """The fields that describe a plan, once the independent judge has passed it."""
    if found := violations(request, order, budget, succeeded, attempted):
        raise RuntimeError(f"An engine returned a plan that is not feasible. {found[0].message}")
    chosen = set(order)
    tasks = [task for task in request.tasks if task.id in chosen]
    return {
        "selected": [task.id for task in tasks],
        "execution_order": order,
        "total_utility": sum([task.utility for task in tasks]),
        "total_cost": sum([task.cost for task in tasks]),
    }
