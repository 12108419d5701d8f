"""All that a worker needs to know about one task."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict, cast

from planwork_core.discovery import find_upward
from powerplan.logs import end_of, last_words
from powerplan.newer_typing import NotRequired
from powerplan.plan.model import Task
from powerplan.plan.notes import notes_of, signed_in
from powerplan.plan.order.boxes import is_checklist_item
from powerplan.plan.order.nearby import checklist_of, unlocked_by
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.record.events import FailedAttempt
from powerplan.storage.record.notes import unwritten_notes
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import lapse_in_words

_MOST_LISTED = 5
_LONGEST_QUOTE = 300
_LONGEST_OUTPUT = 1200
_ATTEMPTS_SECTION = r"(?msi)^#+ *attempts\b[^\n]*\n(.*?)(?=^#{1,2} |\Z)"
_TASK_FILE_BYTES = 1_000_000


class Related(TypedDict):
    id: str
    text: str
    done: NotRequired[bool]
    notes: NotRequired[list[str]]


class TaskBrief(TaskRow, total=False):
    """Keys that would be empty are left out, except `notes`."""

    goal: str
    part_of: list[Related]
    """The tasks and the `Task N` heading above it, the nearest first."""
    checklist: list[Related]
    subtasks: list[Related]
    builds_on: list[Related]
    """What it waits for, with their closing notes."""
    unlocks: list[str]
    attempts: list[str]
    """From its task file."""
    last_output: str
    """The end of what the last failed check or agent printed."""
    last_words: str
    """What the last agent of a run said as it ended."""


def brief_of(readiness: Readiness, task: Task) -> TaskBrief:
    plan = readiness.plan
    extras = {
        "goal": _goal(readiness, task),
        "part_of": list(_holders(readiness, task)),
        "checklist": [{**_related(readiness, each), "done": each.done} for each in checklist_of(plan, task)],
        "subtasks": [
            {"id": each.id, "text": each.words, "done": each.done}
            for each in plan.nested_in(task)
            if each.parent is task and not is_checklist_item(each.item)
        ],
        "builds_on": list(_foundations(readiness, task)),
        "unlocks": unlocked_by(readiness.order, task, _MOST_LISTED * 2),
        "attempts": _attempts_in_task_file(Path(readiness.record.folder.plan), task.id),
    }
    if lapse := readiness.survey.lapsed.get(task.position):
        extras["lapsed"] = lapse_in_words(lapse, readiness.survey.place_of(lapse))
    extras["last_output"] = _last_output(readiness, task)
    extras["last_words"] = last_words(Path(readiness.record.folder.file("logs")), task.id)
    given = {key: value for key, value in extras.items() if value}
    return cast("TaskBrief", {**task_row(task, placed=True), "notes": all_notes(readiness, task), **given})


def all_notes(readiness: Readiness, task: Task) -> list[str]:
    """The lines under it here, then those that other checkouts have left."""
    notes = notes_of(readiness.plan, task, with_body=True)
    notes += unwritten_notes(readiness.record, task)
    known = {(line.verb, line.text) for line in signed_in(notes)}
    for copy, twin in readiness.survey.twins(task):
        for note in notes_of(copy, twin):
            for line in signed_in([note]):
                if (line.verb, line.text) not in known:
                    known.add((line.verb, line.text))
                    notes.append(note.strip().removeprefix("- "))
    return notes


def _related(readiness: Readiness, task: Task) -> Related:
    row: Related = {"id": task.id, "text": task.words}
    if notes := notes_of(readiness.plan, task):
        row["notes"] = notes
    return row


def _goal(readiness: Readiness, task: Task) -> str | None:
    """That of its own heading, else of the nearest one above."""
    box = readiness.order.box(task)
    sections = [part.section for part in box.part.upward() if part.heading.level > 1] if box else []
    return next(filter(None, map(readiness.plan.goal, (task.section, *sections))), None)


def _holders(readiness: Readiness, task: Task) -> Iterator[Related]:
    plan, box = readiness.plan, readiness.order.box(task)
    bundle = box.part.bundle if box else None
    while box and (box := box.parent):
        parent = plan.entries[box.position]
        yield _related(readiness, parent)
    if bundle:
        first = plan.line_start(plan.entries[bundle.first].bullet)
        lines = plan.text_between(plan.line_end(bundle.offset), max(first, bundle.offset)).splitlines()
        yield {
            "id": bundle.name,
            "text": bundle.heading.title,
            "notes": [line for line in lines if line.strip()],
        }


def _foundations(readiness: Readiness, task: Task) -> Iterator[Related]:
    """Its needs; and the task above it, if that left a closing note."""
    plan = readiness.plan
    needed = [each for name in task.markers.needs if (each := plan.by_id.get(name))]
    above = plan.entries[max(task.position - 1, 0) : task.position] if task.item.label else []
    for other in list(dict.fromkeys((*needed, *above)))[: _MOST_LISTED * 2]:
        closing = [line.text for line in signed_in(notes_of(plan, other)) if line.verb == "done"]
        outcome = readiness.record.entry(other).outcome
        closing = closing or (
            [outcome.note] if outcome and outcome.kind == "finished" and outcome.note else []
        )
        if closing:
            yield {"id": other.id, "text": other.words[:100], "notes": [closing[-1][:_LONGEST_QUOTE]]}
        elif other in needed:
            yield {"id": other.id, "text": other.words[:100]}


def _attempts_in_task_file(plan: Path, id: str) -> list[str]:
    """taskman keeps `.agent-files/tasks/TASK_<id>.md`."""
    found = find_upward(".agent-files", plan.parent)
    if found is None or "/" in id:
        return []
    try:
        with open(found.path / "tasks" / f"TASK_{id}.md", encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_TASK_FILE_BYTES)
    except OSError:
        return []
    section = re.search(_ATTEMPTS_SECTION, re.sub(r"(?s)<!--.*?-->", "", text))
    entries = re.split(r"(?m)^(?:[-*+]|[0-9]+[.)]|#{3,}) ", section[1]) if section else []
    return [" ".join(entry.split())[:_LONGEST_QUOTE] for entry in entries if entry.strip()][-_MOST_LISTED:]


def _last_output(readiness: Readiness, task: Task) -> str:
    """The end of the last failed attempt's log, if this clone has that."""
    logs = [
        each.log
        for each in readiness.record.entry(task).notes
        if isinstance(each, FailedAttempt) and each.log
    ]
    if not (logs and re.fullmatch(r"[\w.-]+", logs[-1])):
        return ""
    return end_of(Path(readiness.record.folder.file("logs"), logs[-1]))[-_LONGEST_OUTPUT:]
