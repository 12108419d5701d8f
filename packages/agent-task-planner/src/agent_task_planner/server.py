"""The MCP server."""

from pathlib import Path
from typing import Any

from agent_task_planner import __version__
from agent_task_planner.catalog import OPERATIONS
from planwork_core.request_commands import served_tools
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool

INSTRUCTIONS = """\
Chooses what to do within a budget, and proves it best. Give each task a utility and a cost, in any unit, \
such as hours or tokens. Use plan_tasks to pick a set once. If tasks can fail, or as outcomes come in, use \
plan_next_action: attempt its action, add the id to succeeded or failed, take its cost off remaining_budget \
and its amounts off other_budgets, and call again until action is null. List an id in failed once for each \
failure; max_attempts allows retries. For "try a, else b", put both in alternatives, and let what follows \
have requires_any. Use plan_schedule for who does what when. Send all tasks each time."""


_SLOW_IMPORTS = (
    "agent_task_planner.planner",
    "agent_task_planner.selection.engines.sweep",
    "agent_task_planner.selection.engines.block_search",
    "agent_task_planner.selection.engines.message_passing",
    "agent_task_planner.selection.engines.knapsack",
    "agent_task_planner.selection.bounds.linear_program",
    "agent_task_planner.replan.exact.choose",
    "agent_task_planner.selection.engines.cpsat",
    "agent_task_planner.scheduling.deadline.cpsat",
)
"""What a call would otherwise import, most needed first."""


def _run(tool: Tool, arguments: dict[str, Any], call: Call) -> object:
    call.step_aside()  # No call changes anything, so none need wait for another.
    [operation] = [each for each in OPERATIONS if each.tool.name == tool.name]
    return tool.invoke(operation.model().model_validate(arguments), arguments={}, call=call).model_dump()


def main() -> None:
    tools = served_tools(OPERATIONS, Path(__file__).parent)
    serve("agent-task-planner", __version__, INSTRUCTIONS, tools, _run, preload=_SLOW_IMPORTS)


if __name__ == "__main__":
    main()
