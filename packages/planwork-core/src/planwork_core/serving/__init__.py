"""Serving tools over MCP, by the same rules for every server. The only code that imports the SDK."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from typing import Any

from planwork_core.tools import Call, Runner, Tool

__all__ = ["serve"]


def _invoke(tool: Tool, arguments: dict[str, Any], call: Call) -> object:
    return tool.invoke(arguments=arguments, call=call)


def serve(name: str, version: str, instructions: str, tools: Sequence[Tool], run: Runner = _invoke) -> None:
    """Serve on stdin and stdout until the client closes them."""
    # Importing the SDK makes a great many objects and no garbage; collecting meanwhile only slows the start.
    gc.disable()
    from planwork_core.serving.server import build_server
    from planwork_core.serving.stdio import serve_stdio

    gc.freeze()
    gc.enable()
    serve_stdio(build_server(name, version, instructions, tools, run))
