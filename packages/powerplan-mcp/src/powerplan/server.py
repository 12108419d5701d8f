"""The MCP front: each operation as a tool."""

from __future__ import annotations

from typing import Any

from planwork_core.discovery import Surroundings
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool
from powerplan import __version__
from powerplan.operations.catalog import FOR_WORKERS, TOOL_NAMES, operation
from powerplan.operations.dispatch import ClaimPlaces, call_operation
from powerplan.operations.for_models import DEFAULTS, INSTRUCTIONS, shorten
from powerplan.storage.session import Session


def run_server(surroundings: Surroundings, *, worker: bool = False) -> None:
    session = Session()
    places = ClaimPlaces()

    def run(tool: Tool, arguments: dict[str, Any], call: Call) -> object:
        limit = arguments.get("limit")
        defaults = DEFAULTS.get(tool.name, {})
        arguments |= {name: value for name, value in defaults.items() if arguments[name] is None}
        here = surroundings.for_client(call.roots)
        result, notice = call_operation(tool, here, session, arguments, call, places)
        shorten(tool.name, result, limit)
        return f"Note: {notice}\n{result}" if notice and isinstance(result, str) else result

    tools = [operation(name) for name in TOOL_NAMES if name in FOR_WORKERS or not worker]
    serve("powerplan", __version__, INSTRUCTIONS, tools, run, needs_roots=True)
