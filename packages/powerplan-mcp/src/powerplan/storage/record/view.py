"""The record as one copy of the plan sees it at one moment, with the events that this call adds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from planwork_core.git import refs
from powerplan.errors import Claimed
from powerplan.identity.names import id_in, name_of
from powerplan.identity.similarity import are_unrelated
from powerplan.plan.model import Plan, Task
from powerplan.storage.outside.last_version import LastVersion
from powerplan.storage.outside.losses import Loss
from powerplan.storage.record import ticks
from powerplan.storage.record.entry import NO_ENTRY, Entry
from powerplan.storage.record.events import (
    Basics,
    Claim,
    Event,
    Failure,
    Finish,
    OutcomeKind,
    Release,
    Renaming,
    Renewal,
    Reopening,
    Whereabouts,
)
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.record.local import RecordCache
from powerplan.storage.state_folder import StateFolder

DEFAULT_MINUTES = 60
_MOST_HEADS = 6
_SETTLEMENTS = {each.kind: each for each in (Finish, Failure, Reopening)}

Kind = TypeVar("Kind", bound=Event)


class RecordView:
    """It writes nothing. `reconciling.save` stores what has been added to it."""

    def __init__(
        self, plan: Plan, folder: StateFolder, stored: RecordCache, now: float, last_version: LastVersion
    ) -> None:
        self.plan = plan
        self.folder = folder
        self.now = now
        self.sharing = stored.summary.sharing
        self.news: list[Event] = []
        self.last_version = self.stored_version = last_version
        """Of this copy: as it is to be stored, and as it was."""
        self.losses: list[Loss] = []
        """The acknowledged changes that this copy lacks, the oldest first."""
        self.own_tasks: set[Task] = set()
        """Those that were added here and are not on the trunk, once that is known."""
        self.adopted: list[RecordView] = []
        """Those of other checkouts, to be stored with it."""
        self._stored = stored
        self._ledger = stored.ledger
        self._unapplied: list[Event] = []
        self._claims: dict[str, Claim] | None = None

    def seen_from(self, plan: Plan, folder: StateFolder, last_version: LastVersion) -> RecordView:
        """The same record as another checkout sees it."""
        return RecordView(plan, folder, self._stored._replace(ledger=self.ledger), self.now, last_version)

    def adopt(self, other: RecordView) -> None:
        for event in other.news:
            self.add(event)
        other.news = []
        self.adopted.append(other)

    @property
    def ledger(self) -> Ledger:
        if self._unapplied:
            self._ledger, self._unapplied = self._ledger.after(self._unapplied), []
        return self._ledger

    @property
    def damage(self) -> str | None:
        """Why it may lack events."""
        if self.sharing and self.sharing.broken:
            return f"The shared record {self.sharing.broken}."
        lines = self._stored.damaged_lines
        return f"{lines} of the record's lines cannot be read." if lines else None

    @cached_property
    def head(self) -> refs.Head:
        return refs.head_of(self.folder.checkout)

    @property
    def place(self) -> Whereabouts:
        folder = self.folder
        return Whereabouts(
            clone=folder.clone, checkout=folder.checkout_name, where=folder.where, branch=self.head.branch
        )

    def is_here(self, event: Event) -> bool:
        return self.is_in_this_clone(event) and event.checkout == self.folder.checkout_name

    def is_in_this_clone(self, event: Event) -> bool:
        return event.clone == self.folder.clone

    def task_key(self, task: Task) -> str:
        """The record's name for a task of any copy. It stays when the task is moved or reworded."""
        ledger, name = self.ledger, name_of(task)
        key = ledger.task_key(name)
        if key in ledger.entries or name == task.id:
            return key
        # It was reworded where no call saw both versions. In doubt it is the same task.
        namesakes = (each for each in ledger.by_id.get(task.id, ()) if each in ledger.entries)
        return next((each for each in namesakes if self._may_be(task, each)), key)

    def entry(self, task: Task) -> Entry:
        if task.id not in self.ledger.by_id:
            return NO_ENTRY
        key = self.task_key(task)
        # Words that a task once had may be given to a new one.
        is_reused = (
            key in self.ledger.aliases and self.plan.by_id.get(task.id) is task and self.find(key) is not task
        )
        return NO_ENTRY if is_reused else self.ledger.entries.get(key, NO_ENTRY)

    def find(self, name: str, plan: Plan | None = None) -> Task | None:
        """The task that has or had this name, in this copy or another."""
        plan, key = plan or self.plan, self.ledger.task_key(name)
        for each in (*self.ledger.aliases.get(key, ()), key):
            position = plan.by_id.position(id_in(each))
            task = None if position is None else plan.entries[position]
            if task and self.task_key(task) == key:
                return task
        return None

    def _may_be(self, task: Task, key: str) -> bool:
        """Whether the entry under `key`, which has the task's id and other words, may be about it."""
        entry = self.ledger.entries[key]
        event = entry.hold or entry.outcome or entry.question
        if event is None or isinstance(event, Reopening) or event.task != task.id:
            return False
        names = (*self.ledger.aliases.get(key, ()), key)
        others = (self.plan.by_id.get(id_in(name)) for name in names if id_in(name) != task.id)
        if any(other and name_of(other) in names for other in others):
            return False
        if self.is_here(event) and event.branch == self.head.branch:
            return False  # Each version of this copy has been followed.
        was_added_apart = event.is_new or task in self.own_tasks
        is_unrelated = are_unrelated(task.item.unlabelled, event.words)
        if task.markers.id:  # A written id is good evidence, so it takes both signs to overrule it.
            return not (was_added_apart and is_unrelated)
        return not (was_added_apart or is_unrelated)

    def active(self) -> Iterator[tuple[str, Entry]]:
        entries = self.ledger.entries
        return ((key, entries[key]) for key in list(self.ledger.active))

    @property
    def claims(self) -> dict[str, Claim]:
        """The live claims, by the ids that their tasks have here."""
        if self._claims is None:
            self._claims = {}
            for key, entry in self.active():
                task = self.find(key) if entry.claim else None
                if entry.claim and task and (not task.done or entry.kind in ("reopened", "failed")):
                    self._claims[task.id] = entry.claim
        return self._claims

    def held_by(self, agent: str | None) -> list[str]:
        return [id for id, claim in self.claims.items() if claim.agent == agent and not claim.reserved]

    def require_free(self, task: Task, agent: str | None) -> None:
        require_own(self.claims.get(task.id), task, agent, self.now)

    def add(self, event: Kind) -> Kind:
        self.news.append(event)
        self._unapplied.append(event)
        self._claims = None
        return event

    def about(self, task: Task, agent: str | None) -> Basics:
        """The fields that every event has."""
        hold = self.entry(task).hold
        is_new = task in self.own_tasks or bool(hold and hold.is_new)
        basics = self.about_key(self.task_key(task), task.id, agent)
        return {**basics, "words": task.item.unlabelled[:120], "is_new": is_new}

    def about_key(self, name: str, id: str, agent: str | None) -> Basics:
        """The same for a task that this copy may lack."""
        key = os.urandom(6).hex()
        return Basics(
            key=key, name=name, task=id, time=self.now, agent=agent, words="", is_new=False, **self.place
        )

    def claim(self, task: Task, agent: str, seconds: float, *, reserved: bool = False) -> None:
        heads, until = [self.head.commit] if self.head.commit else (), self.now + seconds
        self.add(
            Claim(**self.about(task, agent), seconds=seconds, until=until, heads=heads, reserved=reserved)
        )

    def renew_claims(self, agent: str | None) -> None:
        """Extend the agent's claims. Calls in close succession share one renewal."""
        for _, entry in self.active() if agent else ():
            claim = entry.claim
            if claim and claim.agent == agent and self.is_in_this_clone(claim):
                until = self.now + claim.seconds
                if until - claim.until > claim.seconds / 100:
                    self.extend(claim, until)

    def extend(self, claim: Claim, until: float) -> None:
        self.add(Renewal(**self.about_key(claim.name, claim.task, claim.agent), of=claim.key, until=until))

    def release(self, task: Task, agent: str | None, note: str | None = None) -> None:
        hold = self.entry(task).hold
        self.add(Release(**self.about(task, agent), of=hold.key if hold else "", note=note))

    def settle(
        self,
        kind: OutcomeKind,
        task: Task,
        agent: str | None,
        *,
        note: str | None = None,
        heads: Sequence[str | None] | None = None,
        place: Whereabouts | None = None,
        time: float | None = None,
        shown: Task | None = None,
        was_here: bool = False,
        signer: str | None = None,
    ) -> None:
        """Record a finish, a failure or a reopening, by default as made here and now.

        `shown` is the task in a copy where no tool gave it this outcome.
        `was_here` says that a reopened tick was in this copy, so that no merge is left to bring it.
        `signer` signed a tick by hand in another worktree, of which the record knows nothing.
        """
        entry = self.entry(task)
        earlier = entry.outcome
        ended = [earlier.stamp] if earlier and earlier.stamp else []
        if kind == "reopened" and ticks.is_settled(task):
            ended = ended or [ticks.stamp_shown(task)]
            was_here = was_here and not (earlier and ticks.is_old(task, earlier))
        elif kind == "reopened" and signer is not None:
            ended = ended or [ticks.stamp("finished", signer), "failed"]
        stamp = ticks.stamp_shown(shown) if shown else ticks.stamp(kind, agent or task.markers.agent)
        # A shared record may move on before it gets this, which then does nothing.
        of = after = None
        if shown and kind == "reopened":
            of = earlier.key if earlier else None
        elif shown:
            after = earlier.key if earlier else ""
        if kind == "failed":
            of = entry.claim.key if entry.claim else ""
        commits = (*([self.head.commit] if heads is None else heads), *(earlier.heads if earlier else ()))
        is_alone = self.folder.checkout is None or self.head.branch in refs.USUAL_TRUNKS
        basics: Basics = {**self.about(task, agent), **(place or self.place), "time": time or self.now}
        overruled = ticks.latest((earlier and earlier.overruled) or (), ended) if earlier or ended else None
        self.add(
            _SETTLEMENTS[kind](
                **basics,
                note=note,
                of=of,
                after=after,
                heads=list(dict.fromkeys(filter(None, commits)))[:_MOST_HEADS],
                stamp=None if kind == "reopened" else stamp,
                overruled=overruled,
                unmerged=ticks.latest(earlier.unmerged if earlier else (), () if was_here else ended) or (),
                on_trunk=is_alone and not self.sharing and place is None,
                cost=task.markers.cost,
            )
        )

    def rename(self, pairs: Iterable[tuple[Task, Task]]) -> None:
        ledger = self.ledger
        for old, new in pairs:
            was, now = ledger.task_key(name_of(old)), ledger.task_key(name_of(new))
            if was != now and not (was in ledger.entries and now in ledger.entries):
                self.add(Renaming(**self.about_key(was, new.id, None), alias=name_of(new)))


def require_own(claim: Claim | None, task: Task, agent: str | None, now: float) -> None:
    if claim and claim.agent != agent and not claim.reserved:
        raise Claimed(
            f"Task {task.id} ({task.words[:80]}) is claimed by {claim.agent} "
            f"for another {max(claim.until - now, 0) / 60:.0f} min.",
            "If that is you, pass agent. Otherwise take another task, or pass force=true to override.",
            holder=claim.agent,
        )
