"""Bringing the record up to date with this copy of the plan and with the clock, and storing that."""

from __future__ import annotations

from powerplan.plan.model import Plan
from powerplan.storage.outside.last_version import save_last_version
from powerplan.storage.outside.losses import MOST_LOSSES, keep_losses, load_losses
from powerplan.storage.outside.watch import note_outside_edit
from powerplan.storage.record.lapses import end_lapsed_claims
from powerplan.storage.record.local import LocalStore
from powerplan.storage.record.view import RecordView


def reconcile(record: RecordView, caller: str | None = None) -> None:
    """Add to the view what an edit from outside has meant, and which claims have lapsed. Stores nothing."""
    losses = load_losses(record.folder, record.last_version.losses)
    if _is_new(record, record.plan):
        losses += note_outside_edit(record)
        record.last_version = record.last_version._replace(is_scan_current=False)
        if record.head.commit != record.last_version.commit:  # A merge may have brought tasks, reworded.
            record.last_version = record.last_version._replace(traced=0)
    record.losses = [loss for loss in losses if not loss.is_made_good(record.plan)][-MOST_LOSSES:]
    end_lapsed_claims(record, caller)


def has_news(record: RecordView) -> bool:
    version = record.last_version._replace(losses=tuple(loss.name for loss in record.losses))
    is_other = version != record.stored_version or _is_new(record, record.plan)
    return bool(record.news) or is_other or any(map(has_news, record.adopted))


def save(record: RecordView, store: LocalStore, written: Plan | None = None) -> None:
    """Store the view's news, under the lock. `written` is the version that an edit has just put in place."""
    folder, plan = record.folder, written or record.plan
    if record.news:
        store.append(record.news)
        record.news = []
    for other in record.adopted:
        save(other, store)
    if not (written or has_news(record)) or any(plan.conflict_lines()):
        return
    if written is None and _is_new(record, plan):
        folder.remember_checkout()
    version = record.last_version._replace(
        losses=keep_losses(folder, record.losses, record.stored_version.losses)
    )
    record.last_version = record.stored_version = save_last_version(
        folder, version, plan, record.head, record.now
    )


def _is_new(record: RecordView, plan: Plan) -> bool:
    """Whether no tool has seen this version. One with a merge conflict does not count."""
    return not record.last_version.is_of(plan) and not any(plan.conflict_lines())
