"""The MCP server."""

from typing import Any

from agent_task_planner import __version__, planner
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool

INSTRUCTIONS = """\
Chooses what to do within a budget, and proves it best. Give each task a utility and a cost as whole numbers \
in any unit, such as minutes or tokens. Use plan_tasks to pick a set once. If tasks can fail, or as outcomes \
come in, use plan_next_action: attempt its action, add the id to succeeded or failed, take its cost off \
remaining_budget, and call again until action is null. Send all tasks each time."""


def plan_tasks(call: Call, **arguments: object) -> dict[str, Any]:
    """Select the tasks with the most total utility within the budget; of equal plans, the cheapest. Returns
    selected, execution_order, totals, and optimal (true is a proof; if false, the time limit came first and
    upper_bound caps the best possible). Assumes that every task succeeds: to weigh success_probability, use
    plan_next_action."""
    request = planner.PlanRequest.model_validate(arguments)
    return planner.select_tasks(request, cancelled=call.cancelled, progress=call.progress).model_dump()


def plan_next_action(call: Call, **arguments: object) -> dict[str, Any]:
    """Choose the one task to attempt now, given what has happened so far and each task's chance. Send all
    tasks, finished ones too. An attempt spends its cost and rules out its conflicts; only success gives
    utility and unlocks dependants. Returns action (an id, or null with the reason), expected_utility still to
    gain, optimal (proved best), and the plan if the action succeeds."""
    request = planner.NextActionRequest.model_validate(arguments)
    return planner.plan_next_action(request, cancelled=call.cancelled, progress=call.progress).model_dump()


def check_plan(**arguments: object) -> dict[str, Any]:
    """Check a plan of your own against the budget, conflicts and prerequisites. Returns feasible, all
    violations and the totals."""
    return planner.check_plan(planner.CheckRequest.model_validate(arguments)).model_dump()


TOOLS = (
    Tool(plan_tasks, read_only=True, paged=True, repeatable=False, request=planner.PlanRequest),
    Tool(plan_next_action, read_only=True, paged=True, repeatable=False, request=planner.NextActionRequest),
    Tool(check_plan, read_only=True, paged=True, request=planner.CheckRequest),
)


def main() -> None:
    serve("agent-task-planner", __version__, INSTRUCTIONS, TOOLS)


if __name__ == "__main__":
    main()
