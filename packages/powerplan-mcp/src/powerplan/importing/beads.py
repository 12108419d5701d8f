"""beads: one JSON object a line."""

from __future__ import annotations

import re
from collections.abc import Iterable

from powerplan.importing.fields import Fields, add_comment, add_criteria
from powerplan.importing.model import Export, SourceIssue, State
from powerplan.plan.times import moment

_STATES: dict[str, State] = {
    "": "open",
    "open": "open",
    "closed": "done",
    "deferred": "deferred",
    "blocked": "deferred",
}
_NO_WORK = {
    "message": "a message",
    "merge-request": "a merge request",
    **dict.fromkeys(("agent", "role", "rig"), "a record of an agent, a role or a rig"),
}
_TEXTS = {"description": "", "design": "Design", "notes": "Notes", "close_reason": "Closed"}
_DERIVED = ("dependency_count", "dependent_count", "content_hash")


def read_beads(records: Iterable[Fields], broken_lines: Iterable[str], now: float) -> Export:
    export = Export("beads", "beads", inherits=True, waits_for_missing=False)
    for problem in broken_lines:
        export.skip(problem)
    links: list[tuple[SourceIssue, str, str]] = []
    open_machinery = set()
    for (id, _), record in _latest(records, export).items():
        if kind := _no_work(record):
            export.leave_out(kind, id)
            if record.word("status") not in ("closed", "tombstone"):
                open_machinery.add(id)
            continue
        issue = _issue(record, export, now)
        named = [(each.word("type"), each.required("depends_on_id")) for each in record.each("dependencies")]
        links += [(issue, kind, other) for kind, other in named if other]
        record.add_to(export, issue, _DERIVED)
    _link(links, open_machinery)
    return export


def _latest(records: Iterable[Fields], export: Export) -> dict[tuple[str, str], Fields]:
    """By id and time of creation. A merge by lines can leave two versions of an issue."""
    latest: dict[tuple[str, str], Fields] = {}
    for record in records:
        key = (record.text("id").strip(), record.text("created_at"))
        if (kind := record.word("_type")) not in ("", "issue"):
            export.leave_out(f"a record of the type {kind}", record.place)
        elif not key[0]:
            export.skip(record.problem("it has no id"))
        elif other := latest.get(key):
            older, latest[key] = sorted((other, record), key=lambda each: _time(each, "updated_at"))
            export.leave_out("an older version of an issue", older.place)
        else:
            latest[key] = record
    return latest


def _no_work(record: Fields) -> str | None:
    if record.word("status") == "tombstone":
        return "a deleted issue"
    if kind := _NO_WORK.get(record.word("issue_type")):
        return kind
    if record.flag("is_template"):
        return "a template"
    return "an ephemeral record" if record.flag("ephemeral") else None


def _issue(record: Fields, export: Export, now: float) -> SourceIssue:
    status, kind = record.word("status"), record.word("issue_type")
    id = record.required("id")
    issue = SourceIssue(id, record.required("title") or id, _STATES.get(status, "started"))
    priority = record.number("priority")
    if priority in range(5):
        issue.priority = int(priority or 0)
    elif priority is not None:
        record.wrong("priority", "whole number from 0 to 4")
    issue.minutes = record.number("estimated_minutes")
    issue.labels = record.texts("labels")
    issue.is_epic = kind in ("epic", "milestone", "molecule")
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
        record.wrong(key, "time such as 2027-01-31T09:00:00Z")
    return time or 0


def _link(links: list[tuple[SourceIssue, str, str]], open_machinery: set[str]) -> None:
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
