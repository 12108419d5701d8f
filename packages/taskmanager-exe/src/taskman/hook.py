"""`python -m taskman.hook`: the brief when a session starts, and a snapshot after an edit."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import taskman
from planwork_core.agents import AGENT_VARIABLE
from planwork_core.discovery import Surroundings, find_upward
from planwork_core.hooks import HookEvent, run_hook
from taskman.paths import CLONE, PROJECT_VARIABLE, restart_in_utf8_mode_if_needed

PATIENCE = 3.0
"""Seconds to wait for a lock or a remote, while the agent waits for us."""


def handle(event: HookEvent) -> str | None:
    if event.name == "PostToolUse":
        for root in _edited_stores(event):
            if (store := taskman.Store(root, os.environ.get(AGENT_VARIABLE), patience=PATIENCE)).is_set_up:
                _record(store, event)
        return None
    surroundings = Surroundings.of_process(PROJECT_VARIABLE)._replace(cwd=event.cwd)
    if not (surroundings.named(None) or surroundings.search(CLONE)):
        return None
    from taskman import views

    store = taskman.Store.find(surroundings)
    store.programs.time_limit = PATIENCE
    return views.brief(taskman.resume(store))


def _record(store: "taskman.Store", event: HookEvent) -> None:
    """Take a snapshot. Only an edit that names the old text is evidence of having seen it."""
    from taskman.store.snapshots import Authorship, Replacement, present_commit

    replacements = []
    for path, old, new, everywhere in _replacements(event.tool_input):
        if (file := (event.cwd / path).resolve()).is_relative_to(store.root):
            replacements.append(Replacement(file.relative_to(store.root).as_posix(), old, new, everywhere))
    writer = f"session {event.session}" if event.session and not store.agent else store.author.name
    present_commit(store, Authorship(writer, replacements))


def _replacements(tool_input: dict[str, Any]) -> Iterator[tuple[str, str, str, bool]]:
    """Those of Claude Code's Edit and MultiEdit, and of Codex's apply_patch."""
    for edit in tool_input.get("edits") or [tool_input]:
        if "old_string" in edit:
            everywhere = bool(edit.get("replace_all"))
            yield tool_input["file_path"], edit["old_string"], edit["new_string"], everywhere
    patch = str(tool_input.get("command", ""))
    for path, hunks in re.findall(
        r"(?ms)^\*\*\* Update File: (.*?)\r?$(.*?)(?=^\*\*\* (?:\w+ File|End Patch))", patch
    ):
        old, new = ("".join(re.findall(rf"(?m)^[{sign} ](.*\n)", hunks)) for sign in "-+")
        yield path, old, new, False


def _edited_stores(event: HookEvent) -> set[Path]:
    edited = event.tool_input.get("file_path") or event.tool_input.get("notebook_path")
    if edited:
        return {folder for folder in (event.cwd / str(edited)).parents if folder.name == CLONE}
    command = str(event.tool_input.get("command", event.tool_input))
    if CLONE not in command and CLONE not in event.cwd.parts:
        return set()
    # What a command wrote cannot be known, so take the store of every place that it names.
    words = re.findall(r"""[^\s"'<>=;&|()]+""", command)
    places = {"", *(word for before, word in pairwise(["", *words]) if before == "cd" or CLONE in word)}
    return {found.path for place in places if (found := find_upward(CLONE, event.cwd / place))}


if __name__ == "__main__":
    restart_in_utf8_mode_if_needed()
    run_hook(handle)
