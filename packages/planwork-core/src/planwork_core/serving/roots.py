"""Asking a client which folders it has open.

Claude Code enters a worktree without restarting its servers or telling them, so each call asks again.
"""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

ANSWER_SECONDS = 3

_KEY = "roots"


class Roots:
    def __init__(self) -> None:
        self._last: tuple[Path, ...] | None = None
        self._is_mute = False

    def question(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.InputRequiredResult | None:
        """Since 2026-07-28 a server asks by answering the call with this; the client then sends it again."""
        is_modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        if is_modern and _are_offered(context) and params.input_responses is None:
            return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()})
        return None

    async def current(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> tuple[Path, ...]:
        """If the client fails to say, those that it gave last."""
        if not _are_offered(context) or self._is_mute:
            return ()
        answer: object
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            answer = (params.input_responses or {}).get(_KEY)
        else:
            answer = await self._ask(context)
        if isinstance(answer, types.ListRootsResult):
            folders = (_folder(str(root.uri)) for root in answer.roots)
            self._last = tuple(folder for folder in folders if folder.is_dir())
        return self._last or ()

    async def _ask(self, context: ServerRequestContext[Any]) -> types.ListRootsResult | None:
        try:
            return await context.session.send_request(
                types.ListRootsRequest(), types.ListRootsResult, ANSWER_SECONDS
            )
        except MCPError as error:
            # A client that has never answered would make every call wait.
            self._is_mute = error.code == types.REQUEST_TIMEOUT and self._last is None
        except ValidationError:
            pass
        return None


def _are_offered(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    return capabilities is not None and capabilities.roots is not None


@lru_cache(maxsize=64)
def _folder(uri: str) -> Path:
    parts = urlsplit(uri)
    # VS Code escapes the colon after a drive letter, and url2pathname would not see the drive.
    path = parts.path.replace("%3A", ":")
    return Path(url2pathname(f"//{parts.netloc}{path}" if parts.netloc else path)).resolve()
