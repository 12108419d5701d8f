"""The best use of a budget."""

from __future__ import annotations

from typing import Any, NamedTuple, TypedDict

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.newer_typing import NotRequired
from powerplan.plan.order.ranking import usual_cost
from powerplan.team import planner
from powerplan.team.network import Network, is_milestone
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope


class PlannerWork(TypedDict):
    """The part of a planner request that describes the work."""

    tasks: list[dict[str, Any]]
    conflicts: list[list[str]]
    prerequisites: list[dict[str, str]]


class BudgetPlan(TypedDict):
    budget: float
    execution_order: list[str]
    total_value: float
    total_cost: float
    expected_value: float
    optimal: bool
    missing_costs: NotRequired[int]
    assumed_cost: NotRequired[float]
    missing_values: NotRequired[int]
    """How many of the tasks that were weighed have none. Each such value counts as 1."""


class Advice(NamedTuple):
    action: str | None
    reason: str
    plan: BudgetPlan
    problem: PlannerWork
    """What was weighed."""


def in_exact_units(problem: PlannerWork, budget: float) -> tuple[PlannerWork, float, int]:
    """Turn hours into minutes if a cost is no decimal, as with 20 minutes. Gives the factor too."""
    costs = [budget, *(task["cost"] for task in problem["tasks"])]
    unit = 1 if all(round(cost, 6) == cost for cost in costs) else 60
    tasks = [task | {"cost": plain_number(task["cost"] * unit)} for task in problem["tasks"]]
    return {**problem, "tasks": tasks}, plain_number(budget * unit), unit


def plain_number(number: float) -> float:
    number = round(number, 6)
    return int(number) if number == int(number) else number


def problem_of(readiness: Readiness, scope: Scope) -> PlannerWork:
    """The scope's open tasks that can all be done without waiting for anyone, or for another iteration."""
    network = Network(readiness, lambda box: scope.offers(box) and readiness.is_free_to_plan(box))
    order = readiness.order
    pairs = {
        tuple(sorted((network.name(node), network.name(rival))))
        for node in network.needs
        for rival in order.rivals.get(node, ())
        if rival in network.needs
    }
    return {
        "tasks": [_planner_task(readiness, network, node) for node in network.needs],
        "conflicts": [list(pair) for pair in sorted(pairs)],
        "prerequisites": network.prerequisites(),
    }


def advise(readiness: Readiness, scope: Scope, budget: float, call: Call | None = None) -> Advice:
    problem = problem_of(readiness, scope)
    exact, amount, unit = in_exact_units(problem, budget)
    result = planner.next_action({**exact, "remaining_budget": amount}, call)
    plan: BudgetPlan = {
        "budget": plain_number(budget),
        "execution_order": [id for id in result.execution_order if not is_milestone(id)],
        "total_value": result.total_utility,
        "total_cost": plain_number(result.total_cost / unit),
        "expected_value": result.expected_utility,
        "optimal": result.optimal,
    }
    weighed = [
        readiness.plan.by_id[task["id"]].markers for task in problem["tasks"] if not is_milestone(task["id"])
    ]
    if missing := sum(markers.cost is None for markers in weighed):
        plan["missing_costs"] = missing
        plan["assumed_cost"] = plain_number(readiness.plan.derived(usual_cost))
    if missing := sum(markers.value is None for markers in weighed):
        plan["missing_values"] = missing
    return Advice(result.action, result.reason, plan, problem)


def _planner_task(readiness: Readiness, network: Network, node: int) -> dict[str, Any]:
    box = readiness.order.boxes.at.get(node)
    if box is None or box.role == "container":
        return {"id": network.name(node), "utility": box.item.markers.value or 0 if box else 0, "cost": 0}
    markers = box.item.markers
    for fault in markers.faults:
        if fault.key in ("value", "cost", "chance"):
            raise InvalidArgument(
                f"Line {readiness.order.line(node)}: {fault}",
                "A budget needs it; correct it with update_task.",
            )
    chance = {"success_probability": markers.chance} if markers.chance < 1 else {}
    value = 1 if markers.value is None else markers.value
    return {"id": network.name(node), "utility": value, "cost": readiness.order.ranking.cost(box), **chance}
