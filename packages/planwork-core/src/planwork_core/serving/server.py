"""An SDK server that lists and calls declared tools."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from planwork_core.errors import PlanworkError, as_refusal, did_you_mean
from planwork_core.serving.arguments import ArgumentCheck
from planwork_core.serving.pages import Pages
from planwork_core.serving.replies import render
from planwork_core.serving.roots import Roots
from planwork_core.serving.turns import Turn, Turns
from planwork_core.tools import SEE_THE_COMMAND, Call, Runner, Tool

MAX_PARALLEL_CALLS = 64

_POLL_SECONDS = 0.005
_ROUNDS_TO_CATCH_UP = 100

Context = ServerRequestContext[Any]


def build_server(
    name: str, version: str, instructions: str, listing: list[dict[str, Any]], calls: Calls
) -> Server[Any]:
    async def list_tools(
        context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "Invalid cursor. The list has one page; ask without one.")
        return types.ListToolsResult.model_validate({"tools": listing})

    server = Server(
        name, version=version, instructions=instructions, on_list_tools=list_tools, on_call_tool=calls.answer
    )
    server.middleware.clear()  # It holds only the SDK's tracing, which costs time though nothing listens.
    return server


class Calls:
    """Runs each call in a worker thread, in its turn."""

    def __init__(self, tools: Sequence[Tool], run: Runner, needs_roots: bool = False) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._checks: dict[str, ArgumentCheck] = {}
        self._run = run
        self._roots = Roots() if needs_roots else None
        self._pages = Pages()
        self._turns = Turns()
        self._workers = ThreadPoolExecutor(MAX_PARALLEL_CALLS)

    async def answer(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        tool = self._tool(params.name)
        if self._roots and (question := self._roots.question(context, params)):
            return question
        turn = self._turns.join(read_only=tool.read_only)
        try:
            roots = await self._roots.current(context, params) if self._roots else ()
            await turn.has_come.wait()
        except BaseException:
            self._turns.leave(turn)
            raise
        text, refused = await self._in_a_worker(tool, params.arguments or {}, context, turn, roots)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=refused)

    async def finish(self) -> None:
        """At the end of the input the SDK cancels every call. First let the quick ones finish."""
        await _let_the_sdk_catch_up()
        while self._turns.is_moving:
            await asyncio.sleep(_POLL_SECONDS)
        await _let_the_sdk_catch_up()

    def _tool(self, name: str) -> Tool:
        if name not in self._tools:
            hint = f"{did_you_mean(name, self._tools)}This server has {', '.join(self._tools)}."
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool {name[:200]!r}. {hint}")
        return self._tools[name]

    async def _in_a_worker(
        self, tool: Tool, sent: dict[str, Any], context: Context, turn: Turn, roots: tuple[Path, ...]
    ) -> tuple[str, bool]:
        loop = asyncio.get_running_loop()
        cancelled = Event()

        def step_aside() -> None:
            with suppress(RuntimeError):  # The server is closing, and its loop has gone.
                loop.call_soon_threadsafe(self._turns.leave, turn)

        def progress(done: float, total: float | None, message: str | None) -> None:
            step_aside()
            if not cancelled.is_set():
                asyncio.run_coroutine_threadsafe(context.session.report_progress(done, total, message), loop)

        work = self._workers.submit(self._reply, tool, sent, Call(cancelled, progress, step_aside, roots))
        try:
            return await asyncio.wrap_future(work)
        except asyncio.CancelledError:
            cancelled.set()
            raise
        finally:
            if work.done():
                self._turns.leave(turn)
            else:  # A cancelled write may still take effect, so it keeps its turn until it has stopped.
                work.add_done_callback(lambda _: step_aside())

    def _reply(self, tool: Tool, sent: dict[str, Any], call: Call) -> tuple[str, bool]:
        """The text, and whether it is a refusal."""
        try:
            if tool.name not in self._checks:
                self._checks[tool.name] = ArgumentCheck(tool)
            arguments, offset = self._checks[tool.name].bind(sent)
            text = self._pages.reply(tool, lambda given: self._run(tool, given, call), arguments, offset)
            return text, False
        except (PlanworkError, OSError) as error:
            refusal = as_refusal(error)
        except Exception as error:
            # Left to the SDK, this would reach the agent without its message.
            logging.getLogger(__name__).exception("%s failed", tool.name)
            refusal = PlanworkError(
                f"{tool.name} failed unexpectedly: {error!r}.",
                "This is a bug, and the server's stderr has the details. "
                "Read the state again before retrying.",
            )
        return render(refusal.as_reply(), SEE_THE_COMMAND), True


async def _let_the_sdk_catch_up() -> None:
    """A message passes through a few of its tasks, one in each round of the event loop."""
    for _ in range(_ROUNDS_TO_CATCH_UP):
        await asyncio.sleep(0)
