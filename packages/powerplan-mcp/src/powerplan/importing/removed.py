"""Keeping a task that was imported, and then removed from the plan, from coming back with the next import."""

from __future__ import annotations

import json
from collections.abc import Container, Iterator
from contextlib import suppress

from powerplan.importing.model import Export
from powerplan.storage import journal
from powerplan.storage.state_folder import StateFolder

_FILE = "imports.json"


def remember_import(folder: StateFolder, ids: list[str]) -> None:
    """Store the ids that an import added, which no earlier import then has. Only under the lock."""
    if not ids or folder.refusal:
        return
    added = set(ids)
    earlier = ([id for id in each if id not in added] for each in _imports(folder))
    folder.write(_FILE, json.dumps([*filter(None, earlier), ids]).encode())


def removed_ids(folder: StateFolder, present: Container[str]) -> set[str]:
    """The imported ids that are not `present` any more."""
    imports = _imports(folder)
    # An import of which nothing is left was undone, or is on another branch, unless a tool removed its tasks.
    standing = {id for each in imports if any(id in present for id in each) for id in each}
    if standing:
        standing |= {id for each in imports for id in each}.intersection(_removed_by_a_tool(folder))
    return {id for id in standing if id not in present}


def leave_out_removed(export: Export, ids: Container[str]) -> None:
    removed = {issue.id: issue for issue in export.issues if issue.id in ids}
    export.issues = [issue for issue in export.issues if issue.id not in removed]
    for id in removed:
        export.leave_out("a task that was removed from the plan; --with-removed brings it back", id)
    for issue in export.issues:
        for need in (removed[id] for id in issue.needs if id in removed):
            if need.is_closed:
                issue.note("once waited for", need.id)
            else:
                issue.hold(f"it waits for {need.id}, which was removed from the plan")
        issue.needs = [id for id in issue.needs if id not in removed]
        if issue.parent in removed:
            issue.note("part of", issue.parent or "")
            issue.parent = None


def _imports(folder: StateFolder) -> list[list[str]]:
    with suppress(ValueError):
        imports: list[list[str]] = json.loads(folder.read(_FILE))
        return imports
    return []


def _removed_by_a_tool(folder: StateFolder) -> Iterator[str]:
    undone = set()
    for entry in journal.newest_first(folder):
        if "undoes" in entry:
            undone.add(entry["undoes"])
        elif (
            entry["operation"] == "remove_task"
            and entry["key"] not in undone
            and journal.is_from(entry, folder)
        ):
            yield from entry["tasks"]
