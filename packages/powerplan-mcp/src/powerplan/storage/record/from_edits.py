"""The events that a tool's edit of the plan amounts to."""

from __future__ import annotations

from collections.abc import Mapping

from powerplan.edits.splice import Outcome
from powerplan.plan.model import Task
from powerplan.storage.record.events import Claim, Removal, Settlement
from powerplan.storage.record.ticks import is_settled, kind_shown
from powerplan.storage.record.view import RecordView, require_own


def guard_claims(claims: Mapping[str, Claim], now: float, outcome: Outcome, agent: str | None) -> None:
    """Refuse an edit that changes another agent's task."""
    for old in outcome.gone:
        new = outcome.now(old)
        if old.id in claims and (new is old or _substance(new) != _substance(old)):
            require_own(claims[old.id], old, agent, now)


def record_edit(record: RecordView, outcome: Outcome, agent: str | None) -> None:
    """Add an event for each change that the operation has not recorded itself."""
    told = {event.name for event in record.news if isinstance(event, Settlement)}
    pairs = [(old, outcome.now(old)) for old in outcome.gone]
    steps = [(old, new, record.entry(old)) for old, new in pairs if record.task_key(old) not in told]
    for old, new, entry in steps:
        if new is old or (new.mark is None and old.mark):
            if entry.hold or entry.outcome or entry.question:
                record.add(Removal(**record.about(old, agent)))
        elif (old.done, old.failed) != (new.done, new.failed):
            record.settle(kind_shown(new), old, agent, was_here=not is_settled(new))
        elif new.item.dropped and entry.hold:
            record.release(old, agent)
    record.rename([(old, new) for old, new in pairs if new is not old])
    kept = {new for _, new in pairs}
    for task in outcome.fresh:
        if task not in kept and task.id in record.ledger.by_id:
            _record_addition(record, task, agent)


def _record_addition(record: RecordView, task: Task, agent: str | None) -> None:
    """Overrule an old outcome, since a chore that comes round again has the id that it had last time."""
    entry = record.ledger.entries.get(record.task_key(task))
    if entry is None or entry.outcome is None:
        return
    if entry.kind == "reopened" and is_settled(task):
        record.settle("finished" if task.done else "failed", task, agent)
    elif (
        entry.kind != "reopened"
        and not is_settled(task)
        and (entry.is_on_trunk or record.is_here(entry.outcome))
    ):
        record.settle("reopened", task, agent)


def _substance(task: Task) -> tuple[object, ...]:
    """What a claim protects. Having its id written into its line does not change a task."""
    return task.id, task.mark, task.words, task.markers._replace(id=None), task.section.id
