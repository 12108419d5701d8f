"""What the record and the trunk's plan are told of attempts that did not land."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from powerplan.landing.plan_swap import start_afresh
from powerplan.plan.model import Task
from powerplan.runner.desk import Desk
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import FailedAttempt
from powerplan.storage.record.notes import unwritten_notes
from powerplan.storage.record.view import RecordView
from powerplan.team.actions import give_back
from powerplan.team.reconciling import surveyed


def give_up_claims(desk: Desk, note: str | None, origins: Sequence[str], **details: Any) -> None:
    """Give up all that was claimed or finished at this desk and is not on the trunk.

    The first task gets the note, with the details for its event.
    """
    file = desk.file
    if not file.path.exists() or any(file.load().conflict_lines()):
        desk.refresh()
        start_afresh(file, None)

    def change(edit: Edit) -> None:
        record = edit.record
        surveyed(file, edit.record)  # It notices what has landed.
        given_up = [
            task for task in _tasks(record, list(record.ledger.entries)) if _give_up(desk, record, task)
        ]
        first = next(chain(_tasks(record, origins), given_up), None)
        if first and note:
            record.add(FailedAttempt(**record.about(first, file.agent), note=note, **details))

    file.edit("run", change, force=True)


def _give_up(desk: Desk, record: RecordView, task: Task) -> bool:
    """Whether the desk had it."""
    entry = record.entry(task)
    if entry.outcome and entry.kind == "finished" and record.is_here(entry.outcome):
        if entry.is_on_trunk or desk.trunk.has_tick(record, task):
            return False
        record.settle("reopened", task, desk.agent, signer=entry.outcome.agent or "")
        return True
    if entry.claim and record.is_here(entry.claim):
        record.release(task, desk.agent)
        return True
    return False


def forgive_attempts(file: PlanFile, origins: Sequence[str]) -> None:
    """For failures that were not these tasks' own fault."""

    def change(edit: Edit) -> None:
        for task in _tasks(edit.record, origins):
            edit.record.add(FailedAttempt(**edit.record.about(task, None), attempts=0))

    file.edit("run", change)


def write_down(file: PlanFile, origins: Sequence[str], *, failed: bool) -> None:
    """Put the record's notes where a person reads the plan, and can type an answer."""

    def change(edit: Edit) -> None:
        record = edit.record
        edit.subjects = [
            task
            for task in _tasks(record, origins)
            if task.is_open and task.id not in record.claims and record.entry(task).kind != "finished"
        ]
        for task in edit.subjects:
            for line in unwritten_notes(record, task):
                edit.note(task, line)
            if failed:
                give_back(file, edit, task, None, failed=True)

    file.edit("run", change)


def _tasks(record: RecordView, origins: Sequence[str]) -> Iterator[Task]:
    return filter(None, map(record.find, origins))
