"""`python -m taskman.hook`: the brief when a session starts, and a snapshot after an edit."""

from __future__ import annotations

import os
from pathlib import Path

from planwork_core.agents import AGENT_VARIABLE
from planwork_core.discovery import Surroundings, find_upward
from planwork_core.hooks import HookEvent, run_hook
from taskman.layout import CLONE, PROJECT_VARIABLE

PATIENCE = 3.0
"""Seconds to wait for a lock or a remote, while the agent waits for us."""


def handle(event: HookEvent) -> str | None:
    root = _edited_store(event) if event.name == "PostToolUse" else _nearest_store(event.cwd)
    if root is None:
        return None
    import taskman

    store = taskman.Store(root, os.environ.get(AGENT_VARIABLE), patience=PATIENCE)
    if not store.is_set_up:
        return None
    if event.name == "PostToolUse":
        taskman.snapshot(store)
        return None
    from taskman import views

    store.notice = (found := find_upward(CLONE, event.cwd)) and found.notice
    return views.brief(taskman.resume(store))


def _nearest_store(folder: Path) -> Path | None:
    surroundings = Surroundings.of_process(PROJECT_VARIABLE)._replace(cwd=folder)
    named = surroundings.named(None)
    found = find_upward(CLONE, named) if named else surroundings.search(CLONE)
    return found.path if found else None


def _edited_store(event: HookEvent) -> Path | None:
    edited = event.tool_input.get("file_path") or event.tool_input.get("notebook_path")
    if edited:
        return next((each for each in (event.cwd / str(edited)).parents if each.name == CLONE), None)
    # What a shell command wrote cannot be known, only whether it was near.
    is_near = CLONE in event.cwd.parts or CLONE in str(event.tool_input)
    return _nearest_store(event.cwd) if is_near else None


if __name__ == "__main__":
    run_hook(handle)
