"""Claude Code's `--output-format stream-json`."""

from __future__ import annotations

from typing import Any

from powerplan.agents.streams.causes import cause_of
from powerplan.agents.transcript import Transcript

_TOKENS_OF_A_REPLY = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_TOKENS_OF_A_MODEL = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def read(event: dict[str, Any], transcript: Transcript) -> None:
    match event:
        case {"type": "system", "subtype": "init", "session_id": str(session)}:
            transcript.name_session(session)
        case {"type": "system", "subtype": "api_retry"}:
            transcript.remark(f"Trying again after {event.get('error')}")
        case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": int(time)}}:
            transcript.resets_at = time
        case {"type": "assistant", "error": str()}:
            pass  # The client's words in the model's place. The result repeats them.
        case {"type": "assistant" | "user", "message": {"content": list(blocks)} as message}:
            for block in blocks:
                _read_block(event["type"], block, transcript)
            transcript.add_usage(str(message.get("id")), _tokens(message.get("usage"), _TOKENS_OF_A_REPLY))
        case {"type": "result"}:
            _read_ending(event, transcript)  # First, or the cost could seem to pass its cap in mid-turn.
            _read_totals(event, transcript)


def _read_block(role: str, block: object, transcript: Transcript) -> None:
    match block:
        case {"type": "text", "text": str(text)} if role == "assistant":
            transcript.say(text)
        case {"type": "tool_use", "id": str(call), "name": str(name), "input": arguments}:
            transcript.start_tool(call, name, arguments)
        case {"type": "tool_result", "tool_use_id": str(call), **rest}:
            transcript.end_tool(call, _text_of(rest.get("content")), failed=bool(rest.get("is_error")))


def _text_of(content: object) -> str:
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case list(parts):
            return "\n".join(map(_text_of, parts))
    return ""


def _read_totals(result: dict[str, Any], transcript: Transcript) -> None:
    match result:
        case {"modelUsage": dict(models), "total_cost_usd": int(cost) | float(cost)}:
            transcript.set_total(sum(_tokens(used, _TOKENS_OF_A_MODEL) for used in models.values()), cost)
    denials = result.get("permission_denials")
    for denial in denials if isinstance(denials, list) else ():
        match denial:
            case {"tool_name": str(name), "tool_input": arguments}:
                transcript.refuse(name, arguments)


def _read_ending(result: dict[str, Any], transcript: Transcript) -> None:
    message = _text_of(result.get("result") or result.get("errors"))
    match result:
        case {"subtype": "error_max_budget_usd"}:
            transcript.fail("budget", message)
        case {"terminal_reason": "prompt_too_long"}:
            transcript.fail("context", message)
        case {"subtype": "success", "is_error": False}:  # The subtype alone is the same after a failure.
            transcript.finish()
        case _:
            transcript.fail(cause_of(f"{result.get('api_error_status')} {message}"), message)


def _tokens(usage: object, kinds: tuple[str, ...]) -> int:
    counts = [usage.get(kind) for kind in kinds] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int))
