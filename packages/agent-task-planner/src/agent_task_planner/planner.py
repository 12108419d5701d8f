"""The library: select tasks, choose the next action, check a plan, schedule a team.

Bad input raises `InvalidRequest` when the request is built. Setting the `cancelled` event ends a solve with
`Cancelled`, and `progress` is called about twice a second.
"""

from __future__ import annotations

from collections.abc import Sequence
from threading import Event
from typing import Any

from agent_task_planner.clock import Clock, Progress
from agent_task_planner.explain import notes
from agent_task_planner.explain.left_out import Explainer
from agent_task_planner.explain.required import no_options_fit, require_room
from agent_task_planner.feasibility import violations
from agent_task_planner.replan.advice import advise
from agent_task_planner.replan.blockers import self_defeating
from agent_task_planner.replan.situation import situation_of, with_required_that_fit
from agent_task_planner.scheduler import plan_schedule
from agent_task_planner.schema.errors import CannotFit, InvalidRequest
from agent_task_planner.schema.numbers import as_number, exact_sum
from agent_task_planner.schema.parts import Prerequisite, Resource, Task
from agent_task_planner.schema.requests import CheckRequest, NextActionRequest, PlanRequest, SelectionRequest
from agent_task_planner.schema.results import (
    BudgetUse,
    CheckResult,
    NextActionResult,
    PlanResult,
    ScheduleResult,
    Title,
    Violation,
)
from agent_task_planner.schema.schedule_request import ScheduleRequest, TimedTask
from agent_task_planner.selection.plans import best_plan
from planwork_core.errors import Cancelled

__all__ = [
    "Cancelled",
    "CannotFit",
    "CheckRequest",
    "CheckResult",
    "InvalidRequest",
    "NextActionRequest",
    "NextActionResult",
    "PlanRequest",
    "PlanResult",
    "Prerequisite",
    "Resource",
    "ScheduleRequest",
    "ScheduleResult",
    "Task",
    "TimedTask",
    "check_plan",
    "plan_next_action",
    "plan_schedule",
    "select_tasks",
]


def select_tasks(
    request: PlanRequest, *, cancelled: Event | None = None, progress: Progress | None = None
) -> PlanResult:
    """The plan with the most utility, and of those the cheapest, if every task succeeds."""
    clock = Clock(request.time_limit_seconds, cancelled, progress)
    graph = request.graph
    problem = graph.problem(request.budget)
    required = graph.numbers(request.required)
    if required:
        require_room(request, problem.closure(required), request.budget)
    stopped = self_defeating(problem)
    best = best_plan(problem, required, clock)
    if best is None:
        raise no_options_fit(clock)
    remarks = notes.on_plan(request, stopped, best)
    explanation = None
    if request.explain:
        explainer = Explainer(request, request.budget, best, graph.ids, clock, required)
        explanation = explainer.explain(stopped)
        remarks += notes.on_explanation(clock)
    order = graph.names(best.plan)
    _require_feasible(violations(request, order, request.budget))
    return PlanResult(
        **_describe(request, order),
        optimal=best.optimal,
        upper_bound=graph.utility_unit.number(best.bound),
        notes=remarks or None,
        explanation=explanation,
    )


def plan_next_action(
    request: NextActionRequest, *, cancelled: Event | None = None, progress: Progress | None = None
) -> NextActionResult:
    """The task to attempt now that gains the most on average, given all outcomes so far."""
    clock = Clock(request.time_limit_seconds, cancelled, progress)
    graph, budget = request.graph, request.left_to_spend
    situation = situation_of(request)
    if situation.promised and request.attempted and request.has_second_chances:
        situation = with_required_that_fit(situation, graph, clock)
    elif situation.promised:
        require_room(request, situation.promised, budget)
    advice = advise(situation.odds, situation.required, clock, thorough=request.explain)
    if advice is None:
        raise no_options_fit(clock)
    remarks = notes.on_advice(request, situation, advice, clock)
    explanation = None
    if request.explain:
        explainer = Explainer(
            request=request,
            budget=budget,
            best=advice.best,
            ids=situation.ids,
            clock=clock,
            required=situation.required,
            committed=advice.committed,
            scale=advice.scale,
            reserved=set(graph.names(situation.waiting)),
        )
        explanation = explainer.explain(situation.stopped)
        remarks += notes.on_explanation(clock)
    order = [situation.ids[task] for task in advice.order]
    excused = {*graph.names([*situation.stopped, *situation.lost]), *request.running}
    _require_feasible(violations(request, order, budget, request.succeeded, request.attempted, excused))
    return NextActionResult(
        action=order[0] if order else None,
        reason=notes.why_act(situation, advice) if order else notes.why_stop(request, situation, advice),
        expected_utility=graph.utility_unit.expected(advice.expected_utility),
        optimal=advice.optimal,
        **_describe(request, order),
        notes=remarks or None,
        explanation=explanation,
    )


def check_plan(request: CheckRequest) -> CheckResult:
    """Whether `selected` keeps to the budget and all constraints, and each one that it breaks."""
    found = violations(request, request.selected, request.budget)
    return CheckResult(feasible=not found, violations=found, **_totals(request, request.selected))


def _require_feasible(found: list[Violation]) -> None:
    if found:
        raise RuntimeError(f"An engine returned a plan that is not feasible. {found[0].message}")


def _describe(request: SelectionRequest, order: list[str]) -> dict[str, Any]:
    chosen = set(order)
    selected = [task.id for task in request.tasks if task.id in chosen]
    return {"selected": selected, "execution_order": order, **_totals(request, order)}


def _totals(request: SelectionRequest, ids: Sequence[str]) -> dict[str, Any]:
    graph = request.graph
    tasks = [graph.tasks[task] for task in graph.numbers(ids)]
    uses = [
        BudgetUse(id=other.id, used=as_number(other.used_by(set(ids))), capacity=other.capacity)
        for other in request.other_budgets
    ]
    return {
        "other_budgets": uses or None,
        "total_utility": as_number(exact_sum([task.utility for task in tasks])),
        "total_cost": as_number(exact_sum([task.cost for task in tasks])),
        "titles": [Title(id=task.id, title=task.title) for task in tasks if task.title] or None,
    }
