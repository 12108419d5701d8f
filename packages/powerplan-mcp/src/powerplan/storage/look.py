"""A plan and its team record at one moment, with what has changed since a tool last looked."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from powerplan.plan.model import Plan
from powerplan.plan.parse import parse
from powerplan.storage import journal
from powerplan.storage.outside.losses import MOST_LOSSES, Loss, forget_loss, load_losses, store_loss
from powerplan.storage.outside.seen import Seen, digest_of, save_seen
from powerplan.storage.record.lapses import end_lapsed_claims
from powerplan.storage.record.local import LocalStore, Reading
from powerplan.storage.record.view import RecordView

if TYPE_CHECKING:
    from powerplan.edits.splice import Outcome

_LONGEST_WITNESS = 200


class Look:
    def __init__(
        self, plan: Plan, store: LocalStore, reading: Reading, seen: Seen, now: float, agent: str | None
    ) -> None:
        """Without the lock, read `reading` and `seen` before the plan: a write changes the plan first."""
        self.plan = plan
        self.store = store
        self.folder = store.folder
        self.record = RecordView(plan, self.folder, reading, now, agent)
        self.seen = self._stored = seen
        self._new_loss: Loss | None = None
        self._has_changed = seen.digest != plan.derived(digest_of) and not any(plan.conflict_lines())
        if self._has_changed:
            self.seen = seen._replace(is_scan_current=False)
            if seen.digest is not None:
                from powerplan.storage.outside.watch import take_note

                self._new_loss = take_note(self.record, seen, lambda data: parse(data, plan))
        end_lapsed_claims(self.record)
        self.record.renew(agent)

    @property
    def has_news(self) -> bool:
        is_other = self.seen != self._stored or self._has_changed
        return bool(self.record.news or self._new_loss or is_other)

    @cached_property
    def losses(self) -> dict[str, Loss]:
        """The acknowledged changes that this copy lacks, the oldest first."""
        losses = load_losses(self.folder, self.seen.losses)
        if self._new_loss:
            losses[""] = self._new_loss
        return {name: loss for name, loss in losses.items() if not loss.is_made_good(self.plan)}

    def missing(self) -> list[journal.Entry]:
        return [entry for loss in self.losses.values() for entry in reversed(loss.entries)]

    def dismiss_losses(self) -> None:
        self.losses = {}

    def save(self) -> None:
        """Only under the lock."""
        self.save_events()
        if self.seen.losses or self._new_loss:
            self._save_losses()
        if self._has_changed or self.seen != self._stored:
            self._save_seen(self.plan)

    def save_events(self) -> None:
        if self.record.news:
            self.store.append(self.record.news)
            self.record.news = []

    def save_edit(self, outcome: Outcome) -> None:
        self.save_events()
        if self.seen.losses:
            self._save_losses()
        lines = (line for hunk in outcome.hunks for line in hunk.new.splitlines() if line not in hunk.old)
        witness = next((line.decode().strip()[-_LONGEST_WITNESS:] for line in lines if line.strip()), None)
        self.seen = self.seen._replace(witness=witness or "\0")
        self._save_seen(outcome.after)

    def _save_losses(self) -> None:
        losses = {name or store_loss(self.folder, loss): loss for name, loss in self.losses.items()}
        self.losses = dict(list(losses.items())[-MOST_LOSSES:])
        for name in {*self.seen.losses, *losses} - self.losses.keys():
            forget_loss(self.folder, name)
        self.seen, self._new_loss = self.seen._replace(losses=tuple(self.losses)), None

    def _save_seen(self, plan: Plan) -> None:
        if any(plan.conflict_lines()):
            return
        if self._stored.digest is None or self._has_changed:
            self.folder.remember_checkout()
        if self.seen.witness and self.seen.witness.encode() not in plan.data and plan is self.plan:
            self.seen = self.seen._replace(witness=None)
        self.seen = self._stored = save_seen(self.folder, self.seen, plan, self.record.head, self.record.now)
        self._has_changed = False
