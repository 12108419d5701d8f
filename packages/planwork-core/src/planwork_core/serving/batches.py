"""JSON-RPC batches, which the SDK lacks and which one revision of MCP requires."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mcp import types
from pydantic import ValidationError

_REVISION_WITH_BATCHES = "2025-03-26"


def _refusal(message: str) -> str:
    return json.dumps(
        {"jsonrpc": "2.0", "id": None, "error": {"code": types.INVALID_REQUEST, "message": message}}
    )


@dataclass
class _OpenBatch:
    awaited: list[int | str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)


class BatchSplitter:
    """Gives the SDK a batch's members one by one, and the client their answers as one list."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._are_agreed = False
        self._open: list[_OpenBatch] = []

    def from_client(self, line: str) -> list[str]:
        """The lines for the SDK."""
        # Spares all other clients a second parse of each line.
        if not (self._are_agreed or _REVISION_WITH_BATCHES in line or line.lstrip().startswith("[")):
            return [line]
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return [line]
        if not isinstance(message, list):
            self._notice(message)
            return [line]
        if self._are_agreed and message:
            return self._split(message)
        cause = "The batch is empty." if self._are_agreed else "This protocol version has no batches."
        self._write(_refusal(f"{cause} Send each request on its own line.") + "\n")
        return []

    def collect(self, text: str) -> bool:
        """Whether this line of the SDK's answers a member of a batch, and so goes out with that."""
        message = json.loads(text) if self._open else {}
        batch = None if "method" in message else self._stop_awaiting(message.get("id"))
        if batch:
            batch.answers.append(text.rstrip())
            self._send_finished()
        return batch is not None

    def close(self) -> None:
        """The calls that have not answered by now were cancelled."""
        for batch in self._open:
            batch.awaited.clear()
        self._send_finished()

    def _split(self, members: list[Any]) -> list[str]:
        batch, lines = _OpenBatch(), []
        self._open.append(batch)
        for member in members:
            try:
                message = types.jsonrpc_message_adapter.validate_json(line := json.dumps(member))
            except ValidationError:
                batch.answers.append(_refusal("This member of the batch is not a JSON-RPC message."))
                continue
            if isinstance(message, types.JSONRPCRequest):
                batch.awaited.append(message.id)
            lines.append(line)
        for member in members:
            self._notice(member)
        return lines

    def _notice(self, message: object) -> None:
        match message:
            case {"method": "initialize", "params": {"protocolVersion": revision}}:
                self._are_agreed = revision == _REVISION_WITH_BATCHES
            case {"method": "notifications/cancelled", "params": {"requestId": id}}:
                self._stop_awaiting(id)  # The SDK does not answer it.
        self._send_finished()

    def _stop_awaiting(self, id: Any) -> _OpenBatch | None:
        batch = next((each for each in self._open if id in each.awaited), None)
        if batch:
            batch.awaited.remove(id)
        return batch

    def _send_finished(self) -> None:
        for batch in self._open:
            if batch.answers and not batch.awaited:
                self._write(f"[{','.join(batch.answers)}]\n")
        self._open = [batch for batch in self._open if batch.awaited]
