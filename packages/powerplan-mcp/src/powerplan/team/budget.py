"""The best use of a budget. The only module that imports the planner, which is an optional extra."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import Any, NamedTuple, TypedDict

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.errors import PlannerMissing
from powerplan.team.network import Network, is_milestone
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope

INSTALL_HINT = (
    "From a checkout of planwork, on Python 3.11 or later, run: pip install ./packages/planwork-core "
    './packages/agent-task-planner "./packages/powerplan-mcp[planner]" '
    '(or start it with: uvx --from "./packages/powerplan-mcp[planner]" powerplan-mcp).'
)


class Problem(TypedDict):
    """The part of a planner request that describes the work."""

    tasks: list[dict[str, Any]]
    conflicts: list[list[str]]
    prerequisites: list[dict[str, str]]


class BudgetPlan(TypedDict):
    budget: int
    execution_order: list[str]
    total_value: float
    total_cost: float
    expected_value: float
    optimal: bool


class Advice(NamedTuple):
    action: str | None
    reason: str
    plan: BudgetPlan


def planner_installed() -> bool:
    return find_spec("agent_task_planner") is not None


def check_budget(budget: int) -> None:
    if budget < 0:
        raise InvalidArgument(f"budget is {budget}.", "Pass a whole number from 0, in the unit of [cost: n].")


def problem_of(readiness: Readiness, scope: Scope) -> Problem:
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


def advise(problem: Problem, budget: int, call: Call | None = None) -> Advice:
    try:
        from agent_task_planner.planner import NextActionRequest, plan_next_action
    except ImportError:
        raise PlannerMissing(
            f"A budget needs the planner extra, which {sys.executable} does not have.",
            f"{INSTALL_HINT} Without budget, this call works as it is.",
        ) from None
    request = NextActionRequest.model_validate({**problem, "remaining_budget": budget})
    cancelled, progress = (call.cancelled, call.progress) if call else (None, None)
    result = plan_next_action(request, cancelled=cancelled, progress=progress)
    plan: BudgetPlan = {
        "budget": budget,
        "execution_order": [id for id in result.execution_order if not is_milestone(id)],
        "total_value": result.total_utility,
        "total_cost": result.total_cost,
        "expected_value": result.expected_utility,
        "optimal": result.optimal,
    }
    return Advice(result.action, result.reason, plan)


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
