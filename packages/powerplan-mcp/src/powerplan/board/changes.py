"""The journal's latest entries, in a person's words."""

from __future__ import annotations

import re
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
_OUTCOMES = {"[status: failed]": "failed", "- answer (": "answered", "- asked (": "asked about"}
"""What a change wrote says more than the name of its operation."""
_WITH_OUTCOMES = ("release_task", "run", "add_note")
_OWN_SUMMARY = ("import", "archive", "close_iteration")
_UNDONE = re.compile(r"(\w+) \((.*?)\)?", re.DOTALL)
_COUNTED = re.compile(r"([0-9]+) task\(s\)")


def recent_changes(folder: StateFolder) -> list[Change]:
    return [
        Change(
            key=entry["key"],
            time=entry["time"],
            agent=entry["agent"],
            operation=entry["operation"],
            summary=without_emphasis(_worded(entry)),
            tasks=entry["tasks"],
        )
        for entry in islice(journal.newest_first(folder), _MOST_CHANGES)
    ]


def with_plurals(text: str) -> str:
    return _COUNTED.sub(lambda found: f"{found[1]} task{'' if found[1] == '1' else 's'}", text)


def _worded(entry: journal.Entry) -> str:
    operation, summary = entry["operation"], entry["summary"]
    if operation in _SENTENCES:
        return _SENTENCES[operation]
    if operation == "undo" and (undone := _UNDONE.fullmatch(summary)):
        earlier: journal.Entry = {**entry, "operation": undone[1], "summary": undone[2], "patches": []}
        return f"took back a change: {_worded(earlier)}"
    verb = _outcome(entry) or _VERBS.get(operation, "changed")
    count = entry.get("count", len(entry["tasks"]))
    if operation in _OWN_SUMMARY:
        return f"{verb} {with_plurals(summary)}"
    if count not in (0, 1):
        return f"{verb} {count:,} tasks: {summary}"
    return f"{verb} {summary.lstrip('# ') or 'the plan'}"


def _outcome(entry: journal.Entry) -> str | None:
    patches = entry.get("patches", []) if entry["operation"] in _WITH_OUTCOMES else []
    old, new = "".join(each["old"] for each in patches), "".join(each["new"] for each in patches)
    return next((verb for sign, verb in _OUTCOMES.items() if new.count(sign) > old.count(sign)), None)
