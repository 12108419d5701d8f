"""Copilot CLI's `--output-format json`. It holds neither tokens nor money."""

from __future__ import annotations

from typing import Any

from powerplan.agents.streams.causes import cause_of
from powerplan.agents.transcript import Transcript


def read(event: dict[str, Any], transcript: Transcript) -> None:
    match event:
        case {"type": "assistant.message", "data": {"content": str(text)}}:
            transcript.say(text)
        case {
            "type": "tool.execution_start",
            "data": {"toolCallId": str(call), "toolName": str(name), **rest},
        }:
            transcript.start_tool(call, name, rest.get("arguments"))
        case {"type": "tool.execution_complete", "data": {"toolCallId": str(call), **rest}}:
            transcript.end_tool(call, _output_of(rest), failed=not rest.get("success"))
        case {"type": "session.error", "data": {"errorType": str(kind), "message": str(message)}}:
            transcript.fail(cause_of(f"{kind} {message}"), message)
        case {"type": "result", "sessionId": str(session)}:
            transcript.name_session(session)
            transcript.finish()


def _output_of(result: object) -> str:
    match result:
        case {"result": {"content": str(text)}} | {"error": {"message": str(text)}}:
            return text
    return ""
