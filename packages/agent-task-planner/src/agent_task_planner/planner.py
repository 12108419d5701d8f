"""The library: select tasks, choose the next action, check a plan.

Bad input raises `InvalidRequest` when the request is built. Setting the `cancelled` event ends a solve with
`Cancelled`, and `progress` is called about twice a second.
"""

from __future__ import annotations

from collections.abc import Collection
from threading import Event
from typing import Any

from agent_task_planner.clock import Cancelled, Clock, Progress
from agent_task_planner.explain import Explainer
from agent_task_planner.feasibility import violations
from agent_task_planner.problem import Best
from agent_task_planner.refusals import InvalidRequest
from agent_task_planner.replan.advice import choose_gamble
from agent_task_planner.replan.odds import Odds
from agent_task_planner.requests import (
    CheckRequest,
    NextActionRequest,
    PlanRequest,
    Prerequisite,
    Request,
    Task,
)
from agent_task_planner.results import CheckResult, LeftOut, NextActionResult, PlanResult
from agent_task_planner.situation import Obstacle, Situation, self_defeating, situation_of
from agent_task_planner.solve import solve, solve_with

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

_MOST_NOTES = 5


def select_tasks(
    request: PlanRequest, *, cancelled: Event | None = None, progress: Progress | None = None
) -> PlanResult:
    """The plan with the most utility, and of those the cheapest, if every task succeeds."""
    clock = Clock(request.time_limit_seconds, cancelled, progress)
    graph = request.graph
    problem = graph.problem(request.budget)
    stopped = self_defeating(problem, graph.ids) if problem.conflicts else {}
    best = solve(problem, clock)
    notes = _never_notes(stopped, graph.ids) if stopped else []
    if not best.settled:
        proved = "the utility is proved best, but a cheaper plan may match it"
        notes.append(_time_note(proved if best.optimal else "a better plan may exist"))
    if any(task.success_probability not in (None, 1) for task in request.tasks):
        notes.append(
            "This plan assumes that every task succeeds; plan_next_action (next) weighs the chances."
        )
    return PlanResult(
        **_checked_plan(request, graph.names(best.plan), request.budget),
        optimal=best.optimal,
        upper_bound=best.bound,
        notes=notes or None,
        explanation=Explainer(best, graph.ids, clock, []).explanation(*_stopped_rows(request, stopped))
        if request.explain
        else None,
    )


def plan_next_action(
    request: NextActionRequest, *, cancelled: Event | None = None, progress: Progress | None = None
) -> NextActionResult:
    """The task to attempt now that gains the most on average, given all outcomes so far."""
    clock = Clock(request.time_limit_seconds, cancelled, progress)
    situation = situation_of(request)
    odds = Odds(situation.problem, situation.chance)
    scale = odds.scale
    choice = choose_gamble(odds, clock)
    committed = [] if choice is None or choice.gamble is None else [choice.gamble]
    hoped_for = odds.given(committed[0], 1) if committed else odds
    thorough = choice is None or choice.proved or request.explain
    best = solve_with(hoped_for.as_fixed_plan(scale), committed, clock, thorough=thorough)
    assert best, "the chosen gamble is affordable"
    if committed:
        # The gamble goes as early as it can: the rest of the plan depends on how it turns out.
        first = best.problem.narrowed(committed, best.plan)
        best.plan = list(dict.fromkeys([*(first.taken if first else ()), *best.plan]))
    optimal = choice.proved and (bool(committed) or best.optimal) if choice else best.optimal
    order = [situation.ids[task] for task in best.plan]
    attempted = request.succeeded + request.failed + request.running
    notes = _never_notes(situation.stopped, request.graph.ids)
    if not optimal:
        looked_ahead = "Too many outcomes to search them all; the action comes from looking one step ahead."
        notes.append(looked_ahead if choice and not choice.proved else _time_note("a better plan may exist"))
    explainer = Explainer(best, situation.ids, clock, committed, scale)
    return NextActionResult(
        action=order[0] if order else None,
        reason=_why_act(situation, best, committed) if order else _why_stop(request, situation, best),
        expected_utility=round(choice.expected_utility if choice and committed else best.utility / scale, 9),
        optimal=optimal,
        **_checked_plan(request, order, request.remaining_budget, request.succeeded, attempted),
        notes=notes or None,
        explanation=explainer.explanation(*_stopped_rows(request, situation.stopped))
        if request.explain
        else None,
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


def _stopped_rows(request: Request, stopped: dict[int, Obstacle]) -> tuple[dict[str, LeftOut], list[str]]:
    ids = request.graph.ids
    rows = {ids[task]: obstacle.told(task, ids) for task, obstacle in stopped.items()}
    return rows, [task.id for task in request.tasks]


def _never_notes(stopped: dict[int, Obstacle], ids: list[str]) -> list[str]:
    """A contradiction in the constraints is most likely a slip, so it is told without being asked."""
    never = {task: obstacle for task, obstacle in stopped.items() if obstacle.kind == "never"}
    origins = [task for task, obstacle in never.items() if obstacle.origin == task][:_MOST_NOTES]
    notes = [f"{ids[task]!r} {never[task].what}." for task in origins]
    if len(never) > len(origins):
        notes.append(f"{len(never) - len(origins)} more can never run; explain lists them.")
    return notes


def _time_note(consequence: str) -> str:
    return f"The time limit was reached: {consequence}. Raise time_limit_seconds to search on."


def _why_act(situation: Situation, best: Best, committed: list[int]) -> str:
    if not committed:
        return "It is the first step of the plan."
    if best.plan[0] == committed[0]:
        return "Its outcome decides how the rest of the budget is best spent."
    return f"It leads to {situation.ids[committed[0]]!r}, whose outcome decides what is best after that."


def _why_stop(request: NextActionRequest, situation: Situation, best: Best) -> str:
    if not best.optimal:
        return _time_note("no useful task was found yet")
    if any(situation.problem.utility):
        return f"Nothing worth doing fits the remaining budget of {request.remaining_budget}."
    if request.running:
        return "Nothing is worth starting until a running task ends."
    if situation.ids:
        return "The tasks that can still run have no utility."
    if situation.stopped:
        return "Every remaining task is blocked, ruled out or can never run."
    return "No tasks remain."
