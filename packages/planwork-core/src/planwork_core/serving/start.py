"""Starting a server: the first answers at once, and the SDK behind them."""

from __future__ import annotations

import gc
from collections.abc import Sequence

from planwork_core.serving.early import EarlyAnswers
from planwork_core.serving.listing import tool_listing
from planwork_core.serving.wire import Wire
from planwork_core.tools import Runner, Tool


def serve(
    name: str,
    version: str,
    instructions: str,
    tools: Sequence[Tool],
    run: Runner,
    *,
    needs_roots: bool = False,
) -> None:
    """Serve on stdin and stdout until the client closes them.

    With `needs_roots`, each `Call` has the client's open folders.
    """
    # Importing makes a great many objects and no garbage; collecting meanwhile only slows the start.
    gc.disable()
    listing = [tool_listing(tool) for tool in tools]
    wire = Wire(EarlyAnswers(name, version, instructions, listing))

    from planwork_core.serving.server import Calls, build_server
    from planwork_core.serving.stdio import serve_stdio

    gc.freeze()
    gc.enable()
    calls = Calls(tools, run, needs_roots)
    server = build_server(name, version, instructions, listing, calls)
    serve_stdio(server, wire, calls)
