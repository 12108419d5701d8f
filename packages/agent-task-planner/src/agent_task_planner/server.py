"""The MCP server."""

from typing import Any

from agent_task_planner import __version__
from agent_task_planner.catalog import OPERATIONS
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool

INSTRUCTIONS = """\
Chooses what to do within a budget, and proves it best. Give each task a utility and a cost, in any unit, \
such as hours or tokens. Use plan_tasks to pick a set once. If tasks can fail, or as outcomes come in, use \
plan_next_action: attempt its action, add the id to succeeded or failed, take its cost off remaining_budget, \
and call again until action is null. Use plan_schedule for who does what when. Send all tasks each time."""


def _run(tool: Tool, arguments: dict[str, Any], call: Call) -> object:
    assert tool.request
    return tool.invoke(tool.request.model_validate(arguments), arguments={}, call=call).model_dump()


def main() -> None:
    tools = [operation.served() for operation in OPERATIONS]
    serve("agent-task-planner", __version__, INSTRUCTIONS, tools, _run)


if __name__ == "__main__":
    main()
