"""The best use of a budget. The only module that imports the planner, which is an optional extra."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import Any, NamedTuple, TypedDict

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.errors import PlannerMissing
from powerplan.plan import dependencies
from powerplan.plan.model import Section, Task
from powerplan.team.readiness import Readiness, open_needs, open_nested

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
    total_value: int
    total_cost: int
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


def problem_of(readiness: Readiness, section: Section) -> Problem:
    """The section's open tasks that can all be done without waiting for anyone, or for another section."""
    plan = readiness.plan
    waits_for = {
        task.id: list(dict.fromkeys(open_needs(plan, task) + open_nested(plan, task)))
        for task in plan.tasks_in(section)
        if not (
            readiness.own_standing(task) or any(readiness.ruled_out_by(task)) or dependencies.unreadable(task)
        )
    }
    reachable = _reachable(waits_for)
    ids = [id for id in waits_for if id in reachable]
    rivals = plan.derived(dependencies.rivals)
    pairs = {(id, rival) for id in ids for rival in rivals.get(id, ()) if id < rival and rival in reachable}
    return {
        "tasks": [_planner_task(plan.by_id[id]) for id in ids],
        "conflicts": [list(pair) for pair in sorted(pairs)],
        "prerequisites": [{"task": id, "requires": need} for id in ids for need in waits_for[id]],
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
        "execution_order": result.execution_order,
        "total_value": result.total_utility,
        "total_cost": result.total_cost,
        "expected_value": result.expected_utility,
        "optimal": result.optimal,
    }
    return Advice(result.action, result.reason, plan)


def _reachable(waits_for: dict[str, list[str]]) -> set[str]:
    """Those that some order gets to: not in a cycle, and not waiting for anything outside."""
    missing = {id: len(needs) for id, needs in waits_for.items()}
    dependants: dict[str, list[str]] = {}
    for id, needs in waits_for.items():
        for need in needs:
            dependants.setdefault(need, []).append(id)
    order = [id for id, count in missing.items() if count == 0]
    for id in order:
        for dependant in dependants.get(id, ()):
            missing[dependant] -= 1
            if missing[dependant] == 0:
                order.append(dependant)
    return set(order)


def _planner_task(task: Task) -> dict[str, Any]:
    markers = task.markers
    for fault in markers.faults:
        if fault.key in ("value", "cost", "chance"):
            raise InvalidArgument(
                f"Line {task.line}: {fault}", "A budget needs it; correct it with update_task."
            )
    chance = {"success_probability": markers.chance} if markers.chance < 1 else {}
    return {"id": task.id, "utility": markers.value, "cost": markers.cost, **chance}
