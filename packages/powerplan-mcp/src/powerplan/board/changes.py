"""The journal's latest entries, in a person's words."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from powerplan.board.as_written import without_emphasis
from powerplan.board.shapes import Change
from powerplan.storage import journal
from powerplan.storage.state_folder import StateFolder

_MOST_CHANGES = 12
_VERBS = {
    "add_note": "added a note to",
    "add_task": "added",
    "add_to_backlog": "put in the backlog",
    "append_prose": "wrote",
    "archive": "archived",
    "claim_task": "claimed",
    "close_iteration": "closed",
    "complete_task": "finished",
    "create_iteration": "planned",
    "create_major": "planned",
    "create_plan": "started the plan",
    "defer_task": "deferred",
    "import": "imported",
    "land_task": "landed",
    "move_task": "moved",
    "release_task": "gave back",
    "remove_task": "removed",
    "reopen_task": "reopened",
    "run": "noted attempts at",
    "set_iteration_goal": "set the goal of",
    "start_iteration": "started",
}
_SENTENCES = {"recover": "put back changes that were overwritten", "share": "shared the team record"}
_OUTCOMES = {"failed": "failed", "answered": "answered", "asked": "asked about"}
"""What a change told the record says more than the name of these operations."""
_WITH_OUTCOMES = ("release_task", "run", "add_note")
_OWN_SUMMARY = ("import", "archive", "close_iteration")


def recent_changes(folder: StateFolder) -> list[Change]:
    return [
        Change(
            key=entry["key"],
            time=entry["time"],
            agent=entry["agent"],
            operation=entry["operation"],
            summary=without_emphasis(_worded(entry, journal.newest_first(folder))),
            tasks=entry["tasks"],
        )
        for entry in islice(journal.newest_first(folder), _MOST_CHANGES)
    ]


def _worded(entry: journal.JournalEntry, all_entries: Iterable[journal.JournalEntry]) -> str:
    operation, summary = entry["operation"], entry["summary"]
    if operation in _SENTENCES:
        return _SENTENCES[operation]
    if "undoes" in entry:
        undone = next((each for each in all_entries if each["key"] == entry["undoes"]), None)
        return f"took back a change: {_worded(undone, all_entries)}" if undone else "took back a change"
    kinds = entry.get("kinds", ()) if operation in _WITH_OUTCOMES else ()
    verb = next((verb for kind, verb in _OUTCOMES.items() if kind in kinds), _VERBS.get(operation, "changed"))
    count = entry.get("count", len(entry["tasks"]))
    if count not in (0, 1) and operation not in _OWN_SUMMARY:
        return f"{verb} {count:,} tasks: {summary}"
    return f"{verb} {summary.lstrip('# ') or 'the plan'}"
