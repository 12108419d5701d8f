"""The record as one copy of the plan sees it at one moment, with the events that this call adds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from planwork_core.git import refs
from powerplan.errors import Claimed
from powerplan.identity.names import id_in, name_of
from powerplan.identity.similarity import are_unrelated
from powerplan.plan.model import Plan, Task
from powerplan.storage.record import ticks
from powerplan.storage.record.events import Event, Kind, new_key
from powerplan.storage.record.ledger import NO_ENTRY, Entry, Ledger
from powerplan.storage.record.local import Reading, Summary
from powerplan.storage.record.ticks import is_settled
from powerplan.storage.state_folder import StateFolder

if TYPE_CHECKING:
    from powerplan.identity.following import Changes

DEFAULT_MINUTES = 60
_MOST_HEADS = 6


class Claim(NamedTuple):
    agent: str
    since: float
    until: float
    reserved: bool
    """It only keeps the next step of a task for whoever did the last."""
    event: Event

    def admit(self, task: Task, agent: str | None, now: float) -> None:
        if self.agent != agent and not self.reserved:
            raise Claimed(
                f"Task {task.id} ({task.words[:80]}) is claimed by {self.agent} "
                f"for another {max(self.until - now, 0) / 60:.0f} min.",
                "If that is you, pass agent. Otherwise take another task, or pass force=true to override.",
                holder=self.agent,
            )


class RecordView:
    def __init__(
        self, plan: Plan, folder: StateFolder, reading: Reading, now: float, caller: str | None = None
    ) -> None:
        self.caller = caller
        self.plan = plan
        self.folder = folder
        self.now = now
        self.remote = reading.summary.remote
        self.news: list[Event] = []
        """Not stored yet."""
        self.own_tasks: set[Task] | None = None
        """Those that were added here and are not on the trunk, once that is known."""
        self._ledger = reading.ledger
        self._unapplied: list[Event] = []
        self._claims: dict[str, Claim] | None = None

    @property
    def ledger(self) -> Ledger:
        if self._unapplied:
            self._ledger, self._unapplied = self._ledger.after(self._unapplied), []
        return self._ledger

    @cached_property
    def head(self) -> refs.Head:
        return refs.head_of(self.folder.checkout)

    def is_here(self, event: Event) -> bool:
        return self.is_in_this_clone(event) and event["checkout"] == self.folder.checkout_name

    def is_in_this_clone(self, event: Event) -> bool:
        return event["clone"] == self.folder.clone

    def origin(self, task: Task) -> str:
        """Of a task in any copy."""
        ledger, name = self.ledger, name_of(task)
        origin = ledger.origin(name)
        if origin in ledger.entries or name == task.id:
            return origin
        # It was reworded where no call saw both versions. In doubt it is the same task.
        namesakes = (each for each in ledger.by_id.get(task.id, ()) if each in ledger.entries)
        return next((each for each in namesakes if self._may_be(task, each)), origin)

    def entry(self, task: Task) -> Entry:
        if task.id not in self.ledger.by_id:
            return NO_ENTRY
        origin = self.origin(task)
        # Words that a task once had may be given to a new one.
        is_reused = (
            origin in self.ledger.aliases
            and self.plan.by_id.get(task.id) is task
            and self.find(origin) is not task
        )
        return NO_ENTRY if is_reused else self.ledger.entries.get(origin, NO_ENTRY)

    def find(self, name: str, plan: Plan | None = None) -> Task | None:
        """The task that has or had this name, in this copy or another."""
        plan, origin = plan or self.plan, self.ledger.origin(name)
        for each in (*self.ledger.aliases.get(origin, ()), origin):
            position = plan.by_id.position(id_in(each))
            task = None if position is None else plan.entries.at(position)
            if task and self.origin(task) == origin:
                return task
        return None

    def _may_be(self, task: Task, origin: str) -> bool:
        entry = self.ledger.entries[origin]
        event = entry.claim or entry.candidate or entry.outcome or entry.question
        if event is None or event["kind"] == "reopened" or event["task"] != task.id:
            return False
        names = (*self.ledger.aliases.get(origin, ()), origin)
        others = (self.plan.by_id.get(id_in(name)) for name in names if id_in(name) != task.id)
        if any(other and name_of(other) in names for other in others):
            return False
        if self.is_here(event) and event["branch"] == self.head.branch:
            return False  # Each version of this copy has been followed.
        was_added_apart = bool(event.get("is_new")) or task in (self.own_tasks or ())
        is_unrelated = are_unrelated(task.item.unlabelled, event.get("words", ""))
        if task.markers.id:  # A written id is good evidence, so it takes both signs to overrule it.
            return not (was_added_apart and is_unrelated)
        return not (was_added_apart or is_unrelated)

    def active(self) -> Iterator[tuple[str, Entry]]:
        entries = self.ledger.entries
        return ((origin, entries[origin]) for origin in list(self.ledger.active))

    @property
    def claims(self) -> dict[str, Claim]:
        """The live claims, by the ids that their tasks have here."""
        if self._claims is None:
            self._claims = {}
            for origin, entry in self.active():
                event = entry.claim
                task = self.find(origin) if event else None
                if event and task and (not task.done or entry.kind in ("reopened", "failed")):
                    reserved = bool(event.get("reserved"))
                    self._claims[task.id] = Claim(
                        event["agent"] or "", event["time"], event["until"], reserved, event
                    )
        return self._claims

    def held_by(self, agent: str | None) -> list[str]:
        return [id for id, claim in self.claims.items() if claim.agent == agent and not claim.reserved]

    def require_free(self, task: Task, agent: str | None) -> None:
        if claim := self.claims.get(task.id):
            claim.admit(task, agent, self.now)

    def add(self, kind: Kind, task: Task, agent: str | None, **details: Any) -> Event:
        if kind in ("claimed", "finished", "failed", "asked", "queued"):
            details["words"] = task.item.unlabelled[:120]
            claim = self.entry(task).claim
            if task in (self.own_tasks or ()) or (claim and claim.get("is_new")):
                details["is_new"] = True
        return self.add_for(kind, self.origin(task), task.id, agent, **details)

    def add_for(self, kind: Kind, origin: str, id: str, agent: str | None, **details: Any) -> Event:
        """Details that are None are left out. They may name another checkout."""
        folder = self.folder
        basics = {
            "key": new_key(),
            "kind": kind,
            "name": origin,
            "task": id,
            "time": self.now,
            "agent": agent,
            "clone": folder.clone,
            "checkout": folder.checkout_name,
            "where": folder.where,
            "branch": self.head.branch,
        }
        given = {key: value for key, value in details.items() if value is not None}
        event = cast("Event", basics | given)
        self.news.append(event)
        self._unapplied.append(event)
        self._claims = None
        return event

    def claim(self, task: Task, agent: str, seconds: float, *, reserved: bool = False) -> None:
        heads = [self.head.commit] if self.head.commit else None
        until = self.now + seconds
        self.add("claimed", task, agent, seconds=seconds, until=until, heads=heads, reserved=reserved or None)

    def release(
        self, task: Task, agent: str | None, kind: Kind = "released", note: str | None = None
    ) -> None:
        entry = self.entry(task)
        hold = entry.claim or entry.candidate
        self.add(kind, task, agent, of=hold["key"] if hold else "", note=note)

    def settle(
        self,
        kind: Kind,
        task: Task,
        agent: str | None,
        *,
        was_here: bool = False,
        signer: str | None = None,
        **details: Any,
    ) -> None:
        """Record a finish, a failure or a reopening.

        `was_here` says that a reopened tick was in this copy, so that no merge is left to bring it.
        `signer` signed a tick by hand in another worktree, of which the record knows nothing.
        """
        entry = self.entry(task)
        earlier = entry.outcome
        heads = [*details.pop("heads", [self.head.commit]), *(earlier.get("heads", ()) if earlier else ())]
        details["heads"] = list(dict.fromkeys(filter(None, heads)))[:_MOST_HEADS]
        by_hand = []
        if kind != "reopened":
            details.setdefault("stamp", ticks.stamp(kind, agent or task.markers.agent))
        elif is_settled(task):
            by_hand = [ticks.stamp_shown(task)]
            was_here = was_here and not (earlier and ticks.is_old(task, earlier))
        elif signer is not None:
            by_hand = [ticks.stamp("finished", signer), "failed"]
        details |= ticks.what_is_overruled(earlier, by_hand, was_here=was_here)
        if kind == "failed":
            details["of"] = entry.claim["key"] if entry.claim else ""
        is_alone = self.folder.checkout is None or self.head.branch in refs.USUAL_TRUNKS
        on_trunk = is_alone and not self.remote and "checkout" not in details
        self.add(kind, task, agent, cost=task.markers.cost, on_trunk=on_trunk or None, **details)

    def notice(self, task: Task, shown: Task, agent: str | None, **details: Any) -> None:
        """Record the tick or the lack of one that `shown`, this task in some copy, got from no tool.

        If a shared record has moved on meanwhile, it does nothing.
        """
        outcome = self.entry(task).outcome
        if is_settled(shown):
            details |= {"after": outcome["key"] if outcome else "", "stamp": ticks.stamp_shown(shown)}
        else:
            details |= {"of": outcome and outcome["key"], "was_here": True}
        self.settle(ticks.kind_shown(shown), task, agent, **details)

    def renew(self, agent: str | None) -> None:
        """Calls in close succession share one renewal."""
        for origin, entry in self.active() if agent else ():
            claim = entry.claim
            if claim and claim["agent"] == agent and self.is_in_this_clone(claim):
                until = self.now + claim["seconds"]
                if until - claim["until"] > claim["seconds"] / 100:
                    self.extend(origin, claim, until)

    def extend(self, origin: str, claim: Event, until: float) -> None:
        self.add_for("renewed", origin, claim["task"], claim["agent"], of=claim["key"], until=until)

    def learn_names(self, changes: Changes) -> None:
        self.rename(list(changes.pairs()))

    def rename(self, pairs: list[tuple[Task, Task]]) -> None:
        ledger = self.ledger
        for old, new in pairs:
            was, now = name_of(old), name_of(new)
            is_known = was == now or ledger.origin(was) == ledger.origin(now)
            is_at_odds = ledger.origin(was) in ledger.entries and ledger.origin(now) in ledger.entries
            if not (is_known or is_at_odds):
                self.add_for("renamed", ledger.origin(was), new.id, None, alias=now)


def empty_reading() -> Reading:
    return Reading(Ledger(), Summary(Ledger()), (), 0, ())
