"""Feeding the SDK's stdio transport, whose own files cost three thread hops a call."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from threading import Thread
from typing import Any, cast

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


class _Wire:
    """The process's stdin and stdout, taken so that no stray print or child process can reach them."""

    def __init__(self) -> None:
        self._input = open(os.dup(0), encoding="utf-8", errors="replace")  # noqa: SIM115
        self._output = open(os.dup(1), "w", encoding="utf-8", newline="\n")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    async def __aiter__(self) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        lines: asyncio.Queue[str] = asyncio.Queue()

        # Reading never waits for the loop, so a client that is still sending cannot deadlock with a write.
        def read() -> None:
            try:
                for line in self._input:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            finally:
                loop.call_soon_threadsafe(lines.put_nowait, "")

        Thread(target=read, daemon=True).start()
        while line := await lines.get():
            yield line

    async def write(self, text: str) -> None:
        with suppress(BrokenPipeError):  # The client has gone; the end of stdin follows.
            self._output.write(text)
            self._output.flush()

    async def flush(self) -> None:
        """`write` has."""


def serve_stdio(server: Server[Any]) -> None:
    async def run() -> None:
        wire = cast("Any", _Wire())
        async with stdio_server(wire, wire) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
