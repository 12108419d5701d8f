"""Running as a client's hook. Every edit pays for these imports, so there are few."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from planwork_core.console import use_utf8

MAX_OUTPUT_BYTES = 10_000
"""Claude Code allows as many characters, and Codex 2,500 tokens at 4 bytes each."""


class HookEvent(NamedTuple):
    name: str
    """`SessionStart` or `PostToolUse`."""
    cwd: Path
    """Where the agent is now. Unlike `CLAUDE_PROJECT_DIR`, it follows the agent into a worktree."""
    tool_input: dict[str, object]
    """After a tool: an editing tool has `file_path`, and a shell has `command`."""
    session: str = ""
    """Tells one conversation, or one sub-agent of it, from another."""


def fitted(text: str, note: str = "") -> str:
    """`text`, or as many of its lines as a client takes and then `note`."""
    whole = text.encode(errors="replace")
    room = MAX_OUTPUT_BYTES - len("\n")
    if len(whole) < room:
        return text
    start = whole[: room - len(note.encode()) - 1].decode(errors="ignore")
    return (start.rpartition("\n")[0] or start) + note


def run_hook(handle: Callable[[HookEvent], str | None]) -> None:
    """Print what `handle` returns for the event on stdin. A failure never stops the agent."""
    gc.disable()  # The process is too short to gain from it.
    use_utf8()
    try:
        if output := handle(_read_event()):
            print(fitted(output.rstrip("\n")))
    except Exception as error:
        print(f"hook skipped: {error}", file=sys.stderr)
    gc.freeze()  # Nor at the exit.
    gc.enable()


def _read_event() -> HookEvent:
    """Run by hand, with no event, a hook acts as at the start of a session."""
    text = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    sent = json.loads(text) if text.strip() else {}
    return HookEvent(
        name=sent.get("hook_event_name", "SessionStart"),
        cwd=Path(sent.get("cwd") or os.getcwd()),
        tool_input=sent.get("tool_input") or {},
        session=" ".join(str(sent[key]) for key in ("session_id", "agent_id") if sent.get(key)),
    )
