"""beads: one JSON object a line."""

from __future__ import annotations

import re
from collections.abc import Iterable

from powerplan.importing.fields import Fields, add_comment, add_criteria, bad
from powerplan.importing.model import Export, Issue, State
from powerplan.plan.times import moment

_STATES: dict[str, State] = {
    "": "open",
    "open": "open",
    "closed": "done",
    "deferred": "deferred",
    "blocked": "deferred",
}
_TEXTS = {"description": "", "design": "Design", "notes": "Notes", "close_reason": "Closed"}
_DERIVED = ("dependency_count", "dependent_count", "content_hash")


def read_beads(records: Iterable[Fields], now: float) -> Export:
    export = Export("beads", "beads", inherits=True, waits_for_missing=False)
    links: list[tuple[Issue, str, str]] = []
    open_machinery = set()
    for id, record in _latest(records, export).items():
        if kind := _no_work(record):
            export.leave_out(kind, id)
            if record.word("status") not in ("closed", "tombstone"):
                open_machinery.add(id)
            continue
        issue = _issue(record, export, now)
        export.issues.append(issue)
        links += [
            (issue, each.word("type"), each.required("depends_on_id")) for each in record.each("dependencies")
        ]
        record.report_unread(export, id, _DERIVED)
    _link(links, open_machinery)
    return export


def _latest(records: Iterable[Fields], export: Export) -> dict[str, Fields]:
    """A merge by lines can leave two versions of an issue."""
    latest: dict[str, Fields] = {}
    for record in records:
        if (kind := record.word("_type")) not in ("", "issue"):
            export.leave_out(f"a record of the type {kind}", record.place)
            continue
        id = record.required("id")
        if other := latest.get(id):
            if other.text("created_at") != record.text("created_at"):
                raise bad(record.place, f"{id} is also the id of another issue, at {other.place}")
            older, record = sorted((other, record), key=lambda each: _time(each, "updated_at"))
            export.leave_out("an older version of an issue", older.place)
        latest[id] = record
    return latest


def _no_work(record: Fields) -> str | None:
    if record.word("status") == "tombstone":
        return "a deleted issue"
    if record.word("issue_type") == "message":
        return "a message"
    if record.flag("is_template"):
        return "a template"
    return "an ephemeral record" if record.flag("ephemeral") else None


def _issue(record: Fields, export: Export, now: float) -> Issue:
    status, kind = record.word("status"), record.word("issue_type")
    issue = Issue(record.required("id"), record.required("title"), _STATES.get(status, "started"))
    if (priority := record.number("priority")) is not None:
        if priority not in range(5):
            raise record.wrong("priority", "whole number from 0 to 4")
        issue.priority = int(priority)
    issue.minutes = record.number("estimated_minutes")
    issue.labels = record.texts("labels")
    issue.is_epic = kind in ("epic", "milestone", "molecule")
    issue.is_own_work = bool(kind) and not issue.is_epic
    # Only a person can tell that what a gate waits for has happened.
    issue.is_for_person = "human" in issue.labels or kind == "gate"
    issue.note("type", kind if kind != "task" else "")
    issue.note("status", status if status not in ("open", "closed") else "")
    record.keep_as_facts(issue, assignee="assignee", due="due_at", reference="external_ref", spec="spec_id")
    issue.note("awaits", f"{record.text('await_type')} {record.text('await_id')}")
    if record.flag("pinned") and issue.state == "open":
        issue.state = "started"
        issue.note("status", "pinned")
    if _time(record, "defer_until") > now and not issue.is_closed:
        issue.hold(f"until {record.text('defer_until')}")
    for key, caption in _TEXTS.items():
        issue.add_text(caption, record.text(key))
    add_criteria(issue, "Acceptance criteria", record.lines("acceptance_criteria"))
    for comment in (comments := record.each("comments")):
        add_comment(issue, comment.text("author"), comment.text("created_at"), comment.text("text"))
    if (record.number("comment_count") or 0) > len(comments):
        export.leave_out("comments that are not in the file", issue.id)
    return issue


def _time(record: Fields, key: str) -> float:
    time = moment(record.text(key)) if record.text(key) else 0
    if time is None:
        raise record.wrong(key, "time such as 2027-01-31T09:00:00Z")
    return time


def _link(links: list[tuple[Issue, str, str]], open_machinery: set[str]) -> None:
    children: dict[str, list[str]] = {}
    for issue, kind, other in links:
        if kind == "parent-child":
            children.setdefault(other, []).append(issue.id)
    for issue, kind, other in links:
        if kind in ("blocks", "") and other in open_machinery and not issue.is_closed:
            issue.hold(f"it waits for {other}, which is no task")
        elif kind in ("blocks", ""):
            issue.needs.append(other)
        elif kind == "parent-child" and issue.parent in (None, other):
            issue.parent = other
        elif kind == "waits-for":
            issue.needs += [each for each in children.get(other, ()) if each != issue.id]
            issue.note("waits for the children of", other)
        elif kind == "conditional-blocks" and not issue.is_closed:
            issue.hold(f"it is wanted only if {other} fails")
        else:
            issue.note(
                "also part of" if kind == "parent-child" else " ".join(re.findall(r"\w+", kind)), other
            )
