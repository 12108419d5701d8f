"""Running as a client's hook. Every edit pays for these imports, so there are few."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from planwork_core.console import use_utf8

MAX_OUTPUT_CHARACTERS = 10_000


class HookEvent(NamedTuple):
    name: str
    """`SessionStart` or `PostToolUse`."""
    cwd: Path
    """Where the agent is now. Unlike `CLAUDE_PROJECT_DIR`, it follows the agent into a worktree."""
    tool_input: dict[str, object]
    """After a tool: an editing tool has `file_path`, and a shell has `command`."""


def run_hook(handle: Callable[[HookEvent], str | None]) -> None:
    """Print what `handle` returns for the event on stdin. A failure never stops the agent."""
    use_utf8()
    try:
        sent = json.loads((b"" if sys.stdin.isatty() else sys.stdin.buffer.read()).strip() or b"{}")
        name = sent.get("hook_event_name", "SessionStart")
        output = handle(HookEvent(name, Path(sent.get("cwd") or os.getcwd()), sent.get("tool_input") or {}))
        if output:
            print(output.rstrip("\n")[: MAX_OUTPUT_CHARACTERS - 1])
    except Exception as error:
        print(f"hook skipped: {error}", file=sys.stderr)
