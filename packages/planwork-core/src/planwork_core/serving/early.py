"""Answering the handshake, discovery and the tool list without the SDK, which takes most of a second to load.

Only the plain forms of these requests are answered; the first other one, and all after it, go to the SDK.
A test holds these answers equal to the SDK's own.
"""

from __future__ import annotations

from typing import Any

Message = dict[str, Any]

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_REVISION = "2026-07-28"

_RESERVED = "io.modelcontextprotocol/"


class EarlyAnswers:
    def __init__(self, name: str, version: str, instructions: str, listing: list[Message]) -> None:
        self._server_info = {"name": name, "version": version}
        self._about = {"capabilities": {"tools": {"listChanged": False}}, "instructions": instructions}
        self._tools: Message = {"tools": listing}
        self._has_shaken_hands = False

    def result_for(self, request: Message) -> Message | None:
        """None leaves the request to the SDK."""
        method, params = request.get("method"), request.get("params") or {}
        if not isinstance(params, dict) or not isinstance(meta := params.get("_meta", {}), dict):
            return None
        if params.get("cursor") is not None:
            return None
        if self._has_shaken_hands:
            return None if f"{_RESERVED}protocolVersion" in meta else self._after_handshake(method)
        if method == "initialize":
            return self._handshake(params)
        is_modern = meta.get(f"{_RESERVED}protocolVersion") == MODERN_REVISION
        if is_modern and isinstance(meta.get(f"{_RESERVED}clientCapabilities"), dict):
            return self._modern(method)
        return None

    def _handshake(self, params: Message) -> Message | None:
        revision, client = params.get("protocolVersion"), params.get("clientInfo")
        if revision not in HANDSHAKE_REVISIONS or not isinstance(params.get("capabilities"), dict):
            return None
        if not isinstance(client, dict) or not client.keys() >= {"name", "version"}:
            return None
        self._has_shaken_hands = True
        return {**self._about, "protocolVersion": revision, "serverInfo": self._server_info}

    def _after_handshake(self, method: object) -> Message | None:
        if method == "tools/list":
            return self._tools
        return {} if method == "ping" else None

    def _modern(self, method: object) -> Message | None:
        if method == "server/discover":
            result = {**self._about, "supportedVersions": [MODERN_REVISION]}
        elif method == "tools/list":
            result = self._tools
        else:
            return None
        meta = {f"{_RESERVED}serverInfo": self._server_info}
        return {**result, "resultType": "complete", "cacheScope": "private", "ttlMs": 0, "_meta": meta}
