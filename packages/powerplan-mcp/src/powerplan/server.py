"""The MCP front: each operation as a tool."""

from __future__ import annotations

from typing import Any

from planwork_core.discovery import Surroundings
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool
from powerplan import __version__
from powerplan.operations.catalog import FOR_WORKERS, TOOL_NAMES, operation
from powerplan.operations.claim_places import ClaimPlaces
from powerplan.operations.dispatch import call_operation, plan_for
from powerplan.operations.for_models import INSTRUCTIONS, NEXT_TASKS, shorten
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session


def run_server(surroundings: Surroundings, *, worker: bool = False) -> None:
    session = Session()
    places = ClaimPlaces()

    def run(tool: Tool, arguments: dict[str, Any], call: Call) -> object:
        limit, agent = arguments.get("limit"), arguments["agent"]
        if tool.name == "next_task" and limit is None:
            arguments["limit"] = NEXT_TASKS
        is_placed = arguments["plan_path"] or tool.name == "create_plan"
        file, notice = plan_for(tool, surroundings.for_client(call.roots), session, arguments)
        if file.agent and not is_placed and (copy := places.copy_for(file)):
            file = PlanFile(copy, file.agent, session)
            notice = f"This is {copy}, where {file.agent} claimed. plan_path names another."
        result, notice = call_operation(tool, file, notice, arguments, call)
        # An id from the environment may be a whole client's, so it follows a claim only while that lasts.
        if agent and tool.name == "claim_task" and result["task"]:
            places.remember(file)
        shorten(tool.name, result, limit)
        return f"Note: {notice}\n{result}" if notice and isinstance(result, str) else result

    tools = [operation(name) for name in TOOL_NAMES if name in FOR_WORKERS or not worker]
    serve("powerplan", __version__, INSTRUCTIONS, tools, run, needs_roots=True)
