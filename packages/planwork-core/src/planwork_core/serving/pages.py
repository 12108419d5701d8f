"""Answering a call with one page of its result.

Most operations return all of it, and the page is cut out here. One whose lists can be very long takes
`offset` and `limit`, makes only those rows, and returns the length of its longest list as `total`.
"""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import Any

from pydantic_core import to_json

from planwork_core.errors import InvalidArgument
from planwork_core.serving.replies import MAX_REPLY_BYTES, render
from planwork_core.tools import Tool

_MORE_ROWS_THAN_FIT = 250
_KEPT_RESULTS = 16

Arguments = dict[str, Any]


class Pages:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, int], object] = {}
        self._lock = Lock()

    def reply(self, tool: Tool, run: Callable[[Arguments], object], arguments: Arguments, offset: int) -> str:
        if tool.pages_itself:
            result = run(arguments | {"offset": offset, "limit": _MORE_ROWS_THAN_FIT})
            return render(result, tool.rest, offset, starts_at_offset=True)
        if tool.repeatable:
            result = run(arguments)
        elif offset:
            result = self._recall(tool, arguments)
        else:
            result = run(arguments)
            self._keep_if_long(tool, arguments, result)
        return render(result, tool.rest, offset if tool.paged else None)

    def _keep_if_long(self, tool: Tool, arguments: Arguments, result: object) -> None:
        if len(to_json(result)) >= MAX_REPLY_BYTES:
            with self._lock:
                self._kept[_key(tool, arguments)] = result
                if len(self._kept) > _KEPT_RESULTS:
                    del self._kept[next(iter(self._kept))]

    def _recall(self, tool: Tool, arguments: Arguments) -> object:
        result = self._kept.get(_key(tool, arguments))
        if result is None:
            raise InvalidArgument(
                "No long reply to this request is kept.",
                "Call without offset, then repeat the same arguments with the offset that the reply gives.",
            )
        return result


def _key(tool: Tool, arguments: Arguments) -> tuple[str, int]:
    return tool.name, hash(to_json(sorted(arguments.items())))
