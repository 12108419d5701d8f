"""The MCP server."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from agent_task_planner import __version__, planner
from planwork_core.errors import InvalidArgument
from planwork_core.serving import serve
from planwork_core.serving.replies import MAX_REPLY_BYTES
from planwork_core.tools import Call, Tool

INSTRUCTIONS = """\
Chooses what to do within a budget, and proves it best. Give each task a utility and a cost as whole numbers \
in any unit, such as minutes or tokens. Use plan_tasks to pick a set once. If tasks can fail, or as outcomes \
come in, use plan_next_action: attempt its action, add the id to succeeded or failed, take its cost off \
remaining_budget, and call again until action is null. Send all tasks each time."""

_KEPT_RESULTS = 16
_long_results: dict[tuple[type[BaseModel], int], dict[str, Any]] = {}
_lock = Lock()


def plan_tasks(call: Call, **arguments: object) -> dict[str, Any]:
    """Select the tasks with the most total utility within the budget; of equal plans, the cheapest. Returns
    selected, execution_order, totals, and optimal (true is a proof; if false, the time limit came first and
    upper_bound caps the best possible). Assumes that every task succeeds: to weigh success_probability, use
    plan_next_action."""
    request = planner.PlanRequest.model_validate(arguments)
    return _paged(request, planner.select_tasks, call)


def plan_next_action(call: Call, **arguments: object) -> dict[str, Any]:
    """Choose the one task to attempt now, given what has happened so far and each task's chance. Send all
    tasks, finished ones too. An attempt spends its cost and rules out its conflicts; only success gives
    utility and unlocks dependants. Returns action (an id, or null with the reason), expected_utility still to
    gain, optimal (proved best), and the plan if the action succeeds."""
    request = planner.NextActionRequest.model_validate(arguments)
    return _paged(request, planner.plan_next_action, call)


def check_plan(**arguments: object) -> dict[str, Any]:
    """Check a plan of your own against the budget, conflicts and prerequisites. Returns feasible, all
    violations and the totals."""
    return planner.check_plan(planner.CheckRequest.model_validate(arguments)).model_dump()


def _paged(request: BaseModel, operation: Callable[..., BaseModel], call: Call) -> dict[str, Any]:
    """Later pages come from the result of the first: a solve that hits its time limit may not repeat."""

    def key() -> tuple[type[BaseModel], int]:
        return type(request), hash(request.model_dump_json())

    if call.offset:
        if kept := _long_results.get(key()):
            return kept
        raise InvalidArgument(
            "No long reply to this request is kept.",
            "Call without offset, then repeat the same arguments with the offset that the reply gives.",
        )
    result = operation(request, cancelled=call.cancelled, progress=call.progress).model_dump()
    if len(to_json(result)) >= MAX_REPLY_BYTES:
        with _lock:
            _long_results[key()] = result
            if len(_long_results) > _KEPT_RESULTS:
                del _long_results[next(iter(_long_results))]
    return result


TOOLS = (
    Tool(plan_tasks, read_only=True, paged=True, request=planner.PlanRequest),
    Tool(plan_next_action, read_only=True, paged=True, request=planner.NextActionRequest),
    Tool(check_plan, read_only=True, paged=True, request=planner.CheckRequest),
)


def main() -> None:
    serve("agent-task-planner", __version__, INSTRUCTIONS, TOOLS)


if __name__ == "__main__":
    main()
