"""The state of each task that the events add up to."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from powerplan.identity.names import id_in
from powerplan.storage.record.events import Event, Kind, is_event

_MOST_NOTES = 10
_MOST_SPENT = 1000
"""Entries that the trunk has made needless. The newest stay, to notice a tick that is taken back."""
_MOST_NAMES = 5000


class Entry(NamedTuple):
    claim: Event | None = None
    outcome: Event | None = None
    """The last finish, failure or reopening."""
    question: Event | None = None
    notes: tuple[Event, ...] = ()
    """What earlier attempts have left."""
    is_spent: bool = False
    """Its outcome is on the trunk."""
    attempts: int = 0
    """Those of runs that have failed since it was last finished or marked as failed."""
    candidate: Event | None = None
    """Work for it waits to land. That holds it, with no lease."""

    @property
    def kind(self) -> Kind | None:
        return self.outcome["kind"] if self.outcome else None

    @property
    def lapse(self) -> Event | None:
        """The last claim, if it lapsed and nothing has happened since."""
        return self.notes[-1] if self.notes and self.notes[-1]["kind"] == "lapsed" else None


NO_ENTRY = Entry()


class Ledger:
    """Never changes, so threads can share one."""

    def __init__(
        self,
        entries: dict[str, Entry] | None = None,
        origins: dict[str, str] | None = None,
        sent: dict[str, str] | None = None,
    ) -> None:
        self.entries = entries or {}
        """By origin, the one touched longest ago first."""
        self.origins = origins or {}
        """For each later name of a task, its origin."""
        self.sent = sent or {}
        """For each clone, the key of its last event that a shared record has; and the queue's position."""
        self.active = {name: None for name, entry in self.entries.items() if _is_active(entry)}
        """The origins of the tasks that are claimed or asked about, or that an old tick may belie."""

    def origin(self, name: str) -> str:
        return self.origins.get(name, name)

    def entry(self, name: str) -> Entry:
        return self.entries.get(self.origin(name), NO_ENTRY)

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """For each origin that has any, its later names, the newest first."""
        found: dict[str, list[str]] = {}
        for name, origin in reversed(self.origins.items()):
            found.setdefault(origin, []).append(name)
        return found

    @cached_property
    def by_id(self) -> dict[str, tuple[str, ...]]:
        """The origins of the tasks that have had each id."""
        found: dict[str, tuple[str, ...]] = {}
        for name, origin in (*zip(self.entries, self.entries, strict=True), *self.origins.items()):
            found[id_in(name)] = (*found.get(id_in(name), ()), origin)
        return found

    def after(self, events: Iterable[Event]) -> Ledger:
        later = Ledger()
        later.entries, later.origins, later.sent = dict(self.entries), self.origins, self.sent
        later.active = dict(self.active)
        index = dict(self.by_id)
        for event in events:
            if event["kind"] == "renamed":
                later._rename(event, shared=self.origins)
                continue
            origin = later.origin(event["name"])
            entry = later.entries.pop(origin, NO_ENTRY)
            if entry is NO_ENTRY and origin not in index.get(id_in(origin), ()):
                index[id_in(origin)] = (*index.get(id_in(origin), ()), origin)
            if "attempts" in event:
                entry = entry._replace(attempts=event["attempts"])
            later._set(origin, _RULES.get(event["kind"], _unchanged)(entry, event))
        if later.origins is self.origins:
            later.__dict__.update(by_id=index, aliases=self.aliases)
        return later

    def _set(self, origin: str, entry: Entry) -> None:
        if entry != NO_ENTRY:
            self.entries[origin] = entry
        if _is_active(entry):
            self.active[origin] = None
        else:
            self.active.pop(origin, None)

    def _rename(self, event: Event, shared: dict[str, str]) -> None:
        kept, other = self.origin(event["name"]), self.origin(event["alias"])
        if kept == other or (kept in self.entries and other in self.entries):
            return
        if other in self.entries:
            kept, other = other, kept
        if self.origins is shared:
            self.origins = dict(shared)
        if other != event["alias"] or other in self.entries or other in self.origins.values():
            self.origins = {name: kept if each == other else each for name, each in self.origins.items()}
        self.origins[other] = kept

    def pruned(self) -> Ledger:
        """Without the oldest of what nothing depends on, so that its size follows the open work alone."""
        spent = [name for name, entry in self.entries.items() if _is_needless(entry)]
        if len(spent) <= _MOST_SPENT and len(self.origins) <= _MOST_NAMES:
            return self
        dropped = set(spent[:-_MOST_SPENT])
        entries = {name: entry for name, entry in self.entries.items() if name not in dropped}
        surplus = len(self.origins) - _MOST_NAMES
        pairs = enumerate(self.origins.items())
        origins = {name: origin for nth, (name, origin) in pairs if nth >= surplus or origin in entries}
        return Ledger(entries, origins, self.sent)

    def as_json(self) -> dict[str, Any]:
        return {"entries": self.entries, "origins": self.origins, "sent": self.sent}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Ledger:
        entries = {
            name: Entry(claim, outcome, question, tuple(notes), is_spent, *later[:2])
            for name, (claim, outcome, question, notes, is_spent, *later) in stored["entries"].items()
        }
        return cls(entries, dict(stored["origins"]), dict(stored["sent"]))

    def is_sound(self) -> bool:
        """For one that comes from elsewhere."""
        names = (*self.origins.values(), *self.sent.values())
        return all(type(name) is str for name in names) and all(map(_is_sound, self.entries.values()))

    def joined(self, other: Ledger) -> Ledger:
        """With all that another knows and this does not, or knows from later."""
        entries = dict(self.entries)
        origins = {
            name: origin for name, origin in other.origins.items() if name not in entries
        } | self.origins
        for name, theirs in other.entries.items():
            ours = entries.get(self.origin(name))
            if ours is None or (not ours.claim and _last_time(theirs) > _last_time(ours)):
                entries[self.origin(name)] = theirs
        return Ledger(entries, origins, self.sent)


def events_in(entry: Entry) -> Iterator[Event]:
    return filter(None, (entry.claim, entry.outcome, entry.question, entry.candidate, *entry.notes))


def _is_sound(entry: Entry) -> bool:
    are_events = all(map(is_event, (*filter(None, (*entry[:3], entry.candidate)), *entry.notes)))
    if not (are_events and type(entry.attempts) in (int, float)):
        return False
    return entry.claim is None or (bool(entry.claim) and entry.claim["kind"] == "claimed")


def _last_time(entry: Entry) -> float:
    return max((event["time"] for event in events_in(entry)), default=0)


def _is_active(entry: Entry) -> bool:
    has_old_ticks = entry.kind == "reopened" or ("overruled" in (entry.outcome or ()) and not entry.is_spent)
    return bool(entry.claim or entry.question or entry.candidate or has_old_ticks)


def _is_needless(entry: Entry) -> bool:
    is_over = entry.outcome is None or entry.is_spent or bool(entry.outcome.get("on_trunk"))
    return is_over and not (entry.claim or entry.question or entry.candidate)


def _ends(event: Event, ended: Event | None) -> bool:
    """An event that was kept while offline may be about something that is over."""
    return "of" not in event or (ended is not None and ended["key"] == event["of"])


def _with_note(entry: Entry, event: Event) -> Entry:
    is_worth_keeping = "note" in event or event["kind"] == "lapsed"
    return entry._replace(notes=(*entry.notes, event)[-_MOST_NOTES:]) if is_worth_keeping else entry


def _claimed(entry: Entry, event: Event) -> Entry:
    return entry if event.get("reserved") and entry.claim else entry._replace(claim=event)


def _renewed(entry: Entry, event: Event) -> Entry:
    if not (entry.claim and _ends(event, entry.claim)):
        return entry
    return entry._replace(claim={**entry.claim, "until": max(entry.claim["until"], event["until"])})


def _queued(entry: Entry, event: Event) -> Entry:
    return entry if entry.kind == "finished" else entry._replace(claim=None, candidate=event)


def _released(entry: Entry, event: Event) -> Entry:
    if _ends(event, entry.candidate):
        entry = entry._replace(candidate=None)
    return _with_note(entry._replace(claim=None) if _ends(event, entry.claim) else entry, event)


def _lapsed(entry: Entry, event: Event) -> Entry:
    if not (entry.claim and _ends(event, entry.claim) and entry.claim["until"] <= event["until"]):
        return entry
    return entry._replace(claim=None) if entry.claim.get("reserved") else _released(entry, event)


def _is_overtaken(entry: Entry, event: Event) -> bool:
    """A tick that was noticed on an old view of a shared record."""
    return "after" in event and event["after"] != (entry.outcome["key"] if entry.outcome else "")


def _finished(entry: Entry, event: Event) -> Entry:
    if _is_overtaken(entry, event):
        return entry
    return _with_note(Entry(outcome=event, notes=entry.notes), event)


def _failed(entry: Entry, event: Event) -> Entry:
    if _is_overtaken(entry, event):
        return entry
    if entry.kind == "finished" and "overruled" not in event:
        return _with_note(entry, event)
    return _released(entry._replace(outcome=event, is_spent=False, attempts=0, candidate=None), event)


def _reopened(entry: Entry, event: Event) -> Entry:
    if not _ends(event, entry.outcome):
        return entry
    return entry._replace(outcome=event, is_spent=False, candidate=None)


def _spent(entry: Entry, event: Event) -> Entry:
    return entry._replace(is_spent=True) if entry.outcome and _ends(event, entry.outcome) else entry


def _erased(entry: Entry, event: Event) -> Entry:
    if not (entry.outcome and _ends(event, entry.outcome)):
        return entry
    return entry._replace(outcome={**entry.outcome, "was_erased": True})


def _removed(entry: Entry, event: Event) -> Entry:
    return entry._replace(claim=None, question=None, candidate=None, is_spent=entry.outcome is not None)


def _asked(entry: Entry, event: Event) -> Entry:
    return _released(entry._replace(question=event), event)


def _answered(entry: Entry, event: Event) -> Entry:
    return _with_note(entry._replace(question=None), event) if _ends(event, entry.question) else entry


def _unchanged(entry: Entry, event: Event) -> Entry:
    return entry


_RULES: dict[str, Callable[[Entry, Event], Entry]] = {
    "claimed": _claimed,
    "renewed": _renewed,
    "released": _released,
    "lapsed": _lapsed,
    "finished": _finished,
    "failed": _failed,
    "reopened": _reopened,
    "landed": _spent,
    "erased": _erased,
    "removed": _removed,
    "asked": _asked,
    "answered": _answered,
    "noted": _with_note,
    "queued": _queued,
    "attempted": _with_note,
}
