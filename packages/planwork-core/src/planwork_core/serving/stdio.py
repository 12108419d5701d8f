"""Feeding the SDK's stdio transport, whose own files cost three thread hops a call."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from planwork_core.serving.batches import BatchSplitter
from planwork_core.serving.server import Calls
from planwork_core.serving.wire import END, Wire


class _AsyncFile:
    """The wire, in the shape that the SDK reads and writes."""

    def __init__(self, wire: Wire, calls: Calls) -> None:
        self._wire = wire
        self._calls = calls
        self.batches = BatchSplitter(wire.write)

    async def __aiter__(self) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        lines: asyncio.Queue[str] = asyncio.Queue()
        self._wire.connect(lambda line: loop.call_soon_threadsafe(lines.put_nowait, line))
        while (line := await lines.get()) != END:
            for message in self.batches.from_client(line):
                yield message
        await self._calls.finish()

    async def write(self, text: str) -> None:
        if not self.batches.collect(text):
            self._wire.write_for_sdk(text)

    async def flush(self) -> None:
        """`write` has."""


def serve_stdio(server: Server[Any], wire: Wire, calls: Calls) -> None:
    async def run() -> None:
        file = cast("Any", _AsyncFile(wire, calls))
        async with stdio_server(file, file) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
        file.batches.close()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
