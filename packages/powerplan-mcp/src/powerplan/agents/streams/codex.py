"""Codex's `exec --json`."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any

from powerplan.agents.streams.causes import cause_of
from powerplan.agents.transcript import Transcript

_RESET = r"(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)"


def read(event: dict[str, Any], transcript: Transcript) -> None:
    match event:
        case {"type": "thread.started", "thread_id": str(session)}:
            transcript.name_session(session)
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            transcript.say(text)
        case {"type": "error", "message": str(text)} | {"item": {"type": "error", "message": str(text)}}:
            transcript.remark(text)  # A warning or a retry. Only a failed turn is final.
        case {"type": "item.started" | "item.completed", "item": {"id": str()} as item}:
            _read_tool(dict(item), event["type"] == "item.completed", transcript)
        case {"type": "turn.completed"}:
            transcript.finish()
        case {"type": "turn.failed", "error": {"message": str(message)}}:
            transcript.fail(cause_of(message), message)
            transcript.resets_at = _reset_time(message)
    match event:
        case {"usage": {"input_tokens": int(sent), "output_tokens": int(received)}}:
            transcript.set_total(sent + received)


def _read_tool(item: dict[str, Any], has_ended: bool, transcript: Transcript) -> None:
    match item:
        case {"type": "command_execution", "command": str(command)}:
            name, arguments = "shell", re.sub(r"^\S*sh -l?c ", "", command)
        case {"type": "file_change", "changes": list(changes)}:
            name = "edit"
            arguments = " ".join(str(each.get("path")) for each in changes if isinstance(each, dict))
        case {"type": "mcp_tool_call", "tool": str(name), "arguments": arguments}:
            pass
        case {"type": "web_search", "query": arguments}:
            name = "search"
        case _:
            return
    if item["id"] not in transcript.running:
        transcript.start_tool(item["id"], name, arguments)
    if has_ended:
        status = item.get("status")
        failed = status in ("failed", "declined")
        transcript.end_tool(item["id"], str(item.get("aggregated_output") or ""), failed=failed)
        if status == "declined":
            transcript.refuse(name, arguments)


def _reset_time(message: str) -> float | None:
    """Codex gives the local time without its seconds, and the date only if that is not today's."""
    if not (found := re.search(_RESET, message)):
        return None
    day = f"{found[1]} {found[2]}" if found[1] else datetime.now().strftime("%b %d %Y")
    try:
        return datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    except (ValueError, OverflowError):
        return None
