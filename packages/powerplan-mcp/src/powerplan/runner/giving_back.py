"""What the record and the trunk's plan are told of attempts that did not land."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from powerplan.landing.plan_swap import start_afresh
from powerplan.operations.release import give_back
from powerplan.plan.model import Task
from powerplan.runner.desk import Desk
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.notes import unwritten_notes
from powerplan.storage.record.view import RecordView
from powerplan.team.survey import Survey


def give_up_claims(desk: Desk, note: str | None, origins: Sequence[str], log: str | None = None) -> None:
    """All that was claimed or finished at this desk and is not on the trunk. The first task gets the note."""
    file = desk.file
    if not file.path.exists() or any(file.load().conflict_lines()):
        desk.refresh()
        start_afresh(file, None)

    def change(edit: Edit) -> None:
        record = edit.record
        Survey(file, edit.look)  # It notices what has landed.
        first = next(_tasks(record, origins), None)
        for task in _tasks(record, list(record.ledger.entries)):
            entry = record.entry(task)
            if entry.outcome and entry.kind == "finished" and record.is_here(entry.outcome):
                if not (entry.is_spent or desk.trunk.has_tick(record, task)):
                    record.settle("reopened", task, file.agent, signer=entry.outcome["agent"] or "")
            elif entry.claim and record.is_here(entry.claim):
                record.release(task, file.agent)
            else:
                continue
            if first is None and record.entry(task).kind != "finished":
                first = task
        if first and note:
            record.add("released", first, file.agent, of="", note=note, log=log)

    file.edit("run", change, force=True)


def write_down(file: PlanFile, origins: Sequence[str], *, failed: bool) -> None:
    """Put the record's notes where a person reads the plan, and can type an answer."""

    def change(edit: Edit) -> None:
        record = edit.record
        tasks = [task for task in _tasks(record, origins) if task.is_open and task.id not in record.claims]
        edit.subjects = tasks = [task for task in tasks if record.entry(task).kind != "finished"]
        for task in tasks:
            for line in unwritten_notes(record, task):
                edit.note(task, line)
        for task in tasks if failed else ():
            give_back(file, edit, task, None, failed=True)

    file.edit("run", change)


def _tasks(record: RecordView, origins: Sequence[str]) -> Iterator[Task]:
    return filter(None, (record.find(record.ledger.origin(origin)) for origin in origins))
