"""The record's notes on a task, as lines for the plan."""

from __future__ import annotations

from collections.abc import Iterator

from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import Verb, notes_of, signed_in, signed_line
from powerplan.storage.record.view import RecordView

_VERBS: dict[str, Verb] = {
    "released": "tried",
    "failed": "tried",
    "finished": "done",
    "asked": "asked",
    "answered": "answer",
    "noted": "note",
    "attempted": "tried",
}


def unwritten_notes(record: RecordView, task: Task, *, lasting: Plan | None = None) -> Iterator[str]:
    """Those that the record has and this copy lacks.

    For `lasting`, another version that holds the task, those about a candidate's way there are left out.
    """
    known = {(line.verb, line.text) for line in signed_in(notes_of(lasting or record.plan, task))}
    for event in record.entry(task).notes:
        verb = None if lasting and "candidate" in event else _VERBS.get(event["kind"])
        if verb and "note" in event and (verb, event["note"]) not in known:
            known.add((verb, event["note"]))
            yield signed_line(verb, event["agent"], event["time"], event["note"])
