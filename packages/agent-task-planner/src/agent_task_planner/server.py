"""The MCP server."""

from typing import Any

from agent_task_planner import __version__
from agent_task_planner.catalog import BY_TOOL, QUESTIONS
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool

INSTRUCTIONS = """\
Chooses what to do within a budget, and proves it best. Give each task a utility and a cost, in any unit, \
such as hours or tokens. Use plan_tasks to pick a set once. If tasks can fail, or as outcomes come in, use \
plan_next_action: attempt its action, add the id to succeeded or failed, take its cost off remaining_budget \
and its amounts off other_budgets, and call again until action is null. List an id in failed once for each \
failure; max_attempts allows retries. For "try a, else b", put both in alternatives, and let what follows \
have requires_any. Use plan_schedule for who does what when. Send all tasks each time."""


def _run(tool: Tool, arguments: dict[str, Any], call: Call) -> object:
    call.step_aside()  # No call changes anything, so none need wait for another.
    request = BY_TOOL[tool.name].model.model_validate(arguments)
    return tool.invoke(request, arguments={}, call=call).model_dump()


def main() -> None:
    tools = [each.tool._replace(request_schema=each.model.model_json_schema()) for each in QUESTIONS]
    serve("agent-task-planner", __version__, INSTRUCTIONS, tools, _run)


if __name__ == "__main__":
    main()
