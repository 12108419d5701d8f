"""The record's notes on a task, as lines for the plan."""

from __future__ import annotations

from collections.abc import Iterator

from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import Verb, notes_of, signed_in, signed_line
from powerplan.storage.record.events import (
    Event,
    FailedAttempt,
    Failure,
    Finish,
    Note,
    Question,
    Release,
    Reply,
)
from powerplan.storage.record.view import RecordView

_VERBS: dict[type[Event], Verb] = {
    Release: "tried",
    Failure: "tried",
    FailedAttempt: "tried",
    Finish: "done",
    Question: "asked",
    Reply: "answer",
    Note: "note",
}


def unwritten_notes(record: RecordView, task: Task, *, lasting: Plan | None = None) -> Iterator[str]:
    """Those that the record has and this copy lacks.

    For `lasting`, another version that holds the task, those about a candidate's way there are left out.
    """
    known = {(line.verb, line.text) for line in signed_in(notes_of(lasting or record.plan, task))}
    for event in record.entry(task).notes:
        verb = None if lasting and event.candidate else _VERBS.get(type(event))
        if verb and event.note and (verb, event.note) not in known:
            known.add((verb, event.note))
            yield signed_line(verb, event.agent, event.time, event.note)
