"""Gemini CLI's `--output-format stream-json`."""

from __future__ import annotations

from typing import Any

from powerplan.agents.streams.causes import cause_of
from powerplan.agents.transcript import Transcript


def read(event: dict[str, Any], transcript: Transcript) -> None:
    match event:
        case {"type": "init", "session_id": str(session)}:
            transcript.name_session(session)
        case {"type": "message", "role": "assistant", "content": str(piece)}:
            transcript.say_part(piece)
        case {"type": "tool_use", "tool_id": str(call), "tool_name": str(name)}:
            transcript.start_tool(call, name, event.get("parameters"))
        case {"type": "tool_result", "tool_id": str(call), "status": status}:
            transcript.end_tool(call, str(event.get("output") or ""), failed=status != "success")
        case {"type": "error", "message": str(message)}:
            transcript.remark(message)
        case {"type": "result", "status": "success"}:
            transcript.finish()
        case {"type": "result", "error": {"message": str(message)}}:
            transcript.fail(cause_of(message), message)
    match event:
        case {"type": "result", "stats": {"total_tokens": int(tokens)}}:
            transcript.add_usage("result", tokens)
