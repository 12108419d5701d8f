"""An SDK server that lists and calls declared tools."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Event
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from planwork_core.errors import InvalidArgument, PlanworkError, as_refusal, did_you_mean
from planwork_core.serving.arguments import Parameters
from planwork_core.serving.pages import Pages
from planwork_core.serving.replies import render
from planwork_core.tools import Call, Runner, Tool

MAX_PARALLEL_CALLS = 64

Context = ServerRequestContext[Any]

_parameters = cache(Parameters)


def build_server(
    name: str, version: str, instructions: str, tools: Sequence[Tool], run: Runner
) -> Server[Any]:
    answers = _Answers(tools, run)
    workers = ThreadPoolExecutor(MAX_PARALLEL_CALLS)

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listing(tool) for tool in tools])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        loop = asyncio.get_running_loop()

        def progress(done: float, total: float | None, message: str | None) -> None:
            if not call.cancelled.is_set():
                asyncio.run_coroutine_threadsafe(context.session.report_progress(done, total, message), loop)

        call = Call(Event(), progress)
        try:
            text, refused = await loop.run_in_executor(workers, answers.answer, params, call)
        except asyncio.CancelledError:
            call.cancelled.set()
            raise
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=refused)

    return Server(
        name, version=version, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _listing(tool: Tool) -> types.Tool:
    annotations = (
        types.ToolAnnotations(read_only_hint=True)
        if tool.read_only
        else types.ToolAnnotations(destructive_hint=tool.destructive)
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=_parameters(tool).schema,
        annotations=annotations,
    )


class _Answers:
    def __init__(self, tools: Sequence[Tool], run: Runner) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._run = run
        self._pages = Pages()

    def answer(self, params: types.CallToolRequestParams, call: Call) -> tuple[str, bool]:
        """The reply, and whether it is a refusal."""
        try:
            return self._reply(params, call), False
        except (PlanworkError, OSError) as error:
            refusal = as_refusal(error)
        except Exception as error:
            # Left to the SDK, this would reach the agent without its message.
            logging.getLogger(__name__).exception("%s failed", params.name)
            refusal = PlanworkError(
                f"{params.name} failed unexpectedly: {error!r}.",
                "This is a bug, and the server's stderr has the details. "
                "Read the state again before retrying.",
            )
        return render(refusal.as_reply(), "The command line prints all of it."), True

    def _reply(self, params: types.CallToolRequestParams, call: Call) -> str:
        tool = self._tools.get(params.name)
        if tool is None:
            hint = f"{did_you_mean(params.name, self._tools)}This server has {', '.join(self._tools)}."
            raise InvalidArgument(f"Unknown tool {params.name!r}.", hint)
        arguments, offset = _parameters(tool).bind(params.arguments or {})
        return self._pages.reply(tool, lambda given: self._run(tool, given, call), arguments, offset)
