"""opencode's `run --format json`."""

from __future__ import annotations

import sys
from typing import Any

from powerplan.agents.streams.causes import cause_of
from powerplan.agents.transcript import Transcript

_STEP = "step"
"""A tool is reported only once it has ended, so one may be running during all of a step."""


def read(event: dict[str, Any], transcript: Transcript) -> None:
    match event:
        case {"type": "step_start", "sessionID": str(session)}:
            transcript.name_session(session)
            transcript.running.add(_STEP)
        case {"type": "text", "part": {"text": str(text)}}:
            transcript.say(text)
        case {"type": "tool_use", "part": {"callID": str(call), "tool": str(name), "state": dict(state)}}:
            transcript.start_tool(call, name, state.get("input"))
            output = state.get("output") or state.get("error") or ""
            transcript.end_tool(call, str(output), failed=state.get("status") == "error")
        case {"type": "step_finish", "part": dict(step)}:
            transcript.running.discard(_STEP)
            if step.get("reason") == "stop":
                transcript.finish()
        case {"type": "error", "error": {"name": str(name), "data": dict(data)}}:
            message = f"{name}: {data.get('message')}"
            transcript.fail(cause_of(f"{data.get('statusCode')} {message}"), message)
    match event:
        case {"part": {"id": str(reply), "tokens": {"total": int(tokens)}, "cost": int(cost) | float(cost)}}:
            transcript.add_usage(reply, tokens, min(cost, sys.float_info.max))
