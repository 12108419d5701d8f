"""A tool's entry in `tools/list`."""

from __future__ import annotations

from typing import Any

from planwork_core.serving.schemas import Schema, flat_schema, object_schema
from planwork_core.tools import Parameter, Tool

_OFFSET = {"type": "integer"}  # A reply that is cut explains it.


def tool_listing(tool: Tool) -> dict[str, Any]:
    # Clients take an absent destructiveHint or openWorldHint for true, and ask before each such call.
    effect = {"readOnlyHint": True} if tool.read_only else {"destructiveHint": tool.destructive}
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": input_schema(tool),
        "annotations": {**effect, "openWorldHint": tool.open_world},
    }


def input_schema(tool: Tool) -> Schema:
    schema = flat_schema(tool.request_schema) if tool.request_schema else object_schema(sent_parameters(tool))
    if tool.paged:
        schema["properties"]["offset"] = _OFFSET
    return schema


def sent_parameters(tool: Tool) -> list[Parameter]:
    """Those that come from the client, not from the server's paging."""
    from_the_server = ("offset", "limit") if tool.pages_itself else ()
    return [each for each in (*tool.parameters, *tool.shared) if each.name not in from_the_server]
