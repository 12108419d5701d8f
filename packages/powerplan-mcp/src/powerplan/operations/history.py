"""The journal of changes, and taking one back."""

import os
from itertools import islice
from typing import Annotated, TypedDict
from zlib import crc32

from planwork_core.paging import check_page
from powerplan.edits.undo import is_taken_back, take_back
from powerplan.errors import NotFound, Stale
from powerplan.newer_typing import NotRequired
from powerplan.operations.results import Written, succeeded, written
from powerplan.plan.times import in_utc, start_of
from powerplan.storage import journal
from powerplan.storage.editing import Edit, replace_whole, replacing
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import StateFolder
from powerplan.team.actions import give_back

_OPPOSITES = {
    "claim_task": "release_task",
    "release_task": "claim_task",
    "complete_task": "reopen_task",
    "reopen_task": "complete_task",
}
"""Calls that may change the record alone. `undo` must not reach past one to an earlier edit."""


class LogRow(TypedDict):
    time: str
    agent: str | None
    operation: str
    tasks: list[str]
    summary: str
    path: NotRequired[str]
    """Only for a change to another worktree's copy."""


class Log(TypedDict):
    entries: list[LogRow]


class _WholeFile(Exception):
    """The change made the file, or is recorded as a backup, which may not even be a readable plan."""


def log(
    plan: PlanFile,
    limit: Annotated[int, "Default 20"] = 20,
    since: Annotated[str | None, "7d, 12h or a date"] = None,
    by: Annotated[str | None, "An agent"] = None,
) -> Log:
    """Who changed what, newest first, in all worktrees."""
    check_page(limit=limit)
    start = start_of(since, plan.clock()) if since else 0
    plan.check_in()
    folder = plan.state()
    recent = (entry for entry in journal.newest_first(folder) if entry["time"] >= start)
    entries = islice(
        (each for each in recent if not by or each["agent"] == by), min(limit, journal.MAX_BYTES)
    )
    return {"entries": [_log_row(folder, entry) for entry in entries]}


def undo(plan: PlanFile, force: bool = False) -> Written:
    """Take back your last edit or claim, keeping others'. Call it again to go further back."""

    def change(edit: Edit) -> str:
        entry = _last_change(plan, edit.folder)
        edit.undoes, edit.summary = entry["key"], journal.described(entry)
        edit.subjects = [edit.plan.by_id[id] for id in entry["tasks"] if id in edit.plan.by_id]
        if "digest" not in entry:
            return _take_back_event(edit, entry["operation"])
        edit.restores = crc32(edit.plan.data) == entry["digest"]
        patches = entry.get("patches")
        if patches is None and not edit.restores:
            patches = journal.large_patches(edit.folder, entry)
        if patches is None:
            raise _WholeFile
        is_over = not edit.restores and is_taken_back(edit.plan, patches)
        if not is_over:
            take_back(edit, patches, untouched=edit.restores)
        if edit.restores and "final_newline" in entry:
            edit.framing = edit.framing._replace(final_newline=entry["final_newline"])
        return (
            f"{edit.summary} was taken back already; nothing changed" if is_over else f"undid {edit.summary}"
        )

    try:
        result = plan.edit("undo", change, force=force)
    except _WholeFile:
        return _restore(plan)
    return written(plan, result, result.value)


def _take_back_event(edit: Edit, operation: str) -> str:
    """Undo a claim. Any other event has conditions, so the reply names the tool that checks them."""
    if operation != "claim_task":
        return f"{edit.summary} was no edit, so nothing changed; {_OPPOSITES[operation]} reverses it"
    held = [task for task in edit.subjects if task.id in edit.record.held_by(edit.agent)]
    for task in held:
        give_back(edit, task, None, failed=False)
    return f"undid {edit.summary}" if held else f"{edit.summary} has ended already; nothing changed"


def _restore(file: PlanFile) -> Written:
    with replacing(file) as (folder, current):
        entry = _last_change(file, folder)
        backup = folder.file(entry.get("backup", ""))
        made_it = not entry.keys() & {"backup", "patches"}
        if not made_it and ("backup" not in entry or not os.path.exists(backup)):
            raise NotFound(
                f"The backup from before {journal.described(entry)} is gone.", "Look in version control."
            )
        if current is None or crc32(current) != entry["digest"]:
            way = (
                "It made the plan: delete that." if made_it else f"The plan as it was before is in {backup}."
            )
            raise Stale(
                f"The plan has been edited since {journal.described(entry)}, which can only be undone whole.",
                f"Nothing was undone. {way}",
            )
        record = file.journal_entry(folder, "undo", journal.described(entry))
        record["undoes"] = entry["key"]
        if made_it:
            os.remove(file.location)
            journal.append(folder, record)
        else:
            replace_whole(file, folder, current, folder.read(entry["backup"]), record)
    return succeeded(file, f"undid {journal.described(entry)}")


def _last_change(file: PlanFile, folder: StateFolder) -> journal.JournalEntry:
    """The agent's. Without an agent, this session's if it has made any, else the last without an agent."""
    undone: set[str] = set()
    from_another_session: journal.JournalEntry | None = None
    session_has_changes = False
    for entry in journal.newest_first(folder):
        if "undoes" in entry:
            undone.add(entry["undoes"])
        elif _is_a_step(entry) and entry["agent"] == file.agent and journal.is_from(entry, folder):
            is_own = file.agent is not None or entry["session"] == file.session.key
            session_has_changes |= is_own
            if entry["key"] in undone:
                continue
            if is_own:
                return entry
            from_another_session = from_another_session or entry
    if from_another_session and not session_has_changes:
        return from_another_session
    raise NotFound(
        f"There is no change {f'by {file.agent}' if file.agent else 'without an agent'} left to undo.",
        "Pass the agent that made it; log shows who changed what.",
    )


def _is_a_step(entry: journal.JournalEntry) -> bool:
    return "digest" in entry or entry["operation"] in _OPPOSITES


def _log_row(folder: StateFolder, entry: journal.JournalEntry) -> LogRow:
    row: LogRow = {
        "time": in_utc(entry["time"]),
        "agent": entry["agent"],
        "operation": entry["operation"],
        "tasks": entry["tasks"],
        "summary": entry["summary"],
    }
    if not journal.is_from(entry, folder):
        row["path"] = entry["copy"]
    return row
