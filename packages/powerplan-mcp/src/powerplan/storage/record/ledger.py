"""What all the events add up to: an entry for each task, and the names that tasks have had."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from powerplan.identity.names import id_in
from powerplan.storage.record.entry import NO_ENTRY, Entry, entry_after
from powerplan.storage.record.event_json import as_json, from_json, is_sound
from powerplan.storage.record.events import Claim, Event, Question, Renaming, Settlement, Submission

_MOST_NEEDLESS = 1000
"""How many entries of work that is over are kept, to notice a tick that is taken back."""
_MOST_NAMES = 5000


class Ledger:
    """Never changes, so threads can share one."""

    def __init__(self, entries: dict[str, Entry] | None = None, keys: dict[str, str] | None = None) -> None:
        self.entries = entries or {}
        """By task key, the one touched longest ago first."""
        self.keys = keys or {}
        """For each later name of a task, its key."""
        self.active = {key: None for key, entry in self.entries.items() if entry.is_active}

    def task_key(self, name: str) -> str:
        return self.keys.get(name, name)

    def entry(self, name: str) -> Entry:
        return self.entries.get(self.task_key(name), NO_ENTRY)

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """For each key that has any, its later names, the newest first."""
        found: dict[str, list[str]] = {}
        for name, key in reversed(self.keys.items()):
            found.setdefault(key, []).append(name)
        return found

    @cached_property
    def by_id(self) -> dict[str, tuple[str, ...]]:
        """The keys of the tasks that have had each id."""
        found: dict[str, tuple[str, ...]] = {}
        for name, key in (*zip(self.entries, self.entries, strict=True), *self.keys.items()):
            found[id_in(name)] = (*found.get(id_in(name), ()), key)
        return found

    def after(self, events: Iterable[Event]) -> Ledger:
        """A ledger with these events too. It takes over the indexes, which are slow to make anew."""
        later = Ledger()
        later.entries, later.keys, later.active = dict(self.entries), self.keys, dict(self.active)
        by_id = dict(self.by_id)
        for event in events:
            if isinstance(event, Renaming):
                later.keys = dict(self.keys) if later.keys is self.keys else later.keys
                later._rename(event)
                continue
            key = later.task_key(event.name)
            if key not in by_id.get(id_in(key), ()):
                by_id[id_in(key)] = (*by_id.get(id_in(key), ()), key)
            later._set(key, entry_after(later.entries.pop(key, NO_ENTRY), event))
        if later.keys is self.keys:
            vars(later).update(by_id=by_id, aliases=self.aliases)
        return later

    def _set(self, key: str, entry: Entry) -> None:
        if entry != NO_ENTRY:
            self.entries[key] = entry
        if entry.is_active:
            self.active[key] = None
        else:
            self.active.pop(key, None)

    def _rename(self, event: Renaming) -> None:
        kept, other = self.task_key(event.name), self.task_key(event.alias)
        if kept == other or (kept in self.entries and other in self.entries):
            return
        if other in self.entries:
            kept, other = other, kept
        if other in self.keys.values():
            self.keys = {name: kept if key == other else key for name, key in self.keys.items()}
        self.keys[other] = kept

    def pruned(self) -> Ledger:
        """Without the oldest of what nothing depends on, so that its size follows the open work alone."""
        needless = [key for key, entry in self.entries.items() if entry.is_needless]
        if len(needless) <= _MOST_NEEDLESS and len(self.keys) <= _MOST_NAMES:
            return self
        dropped = set(needless[:-_MOST_NEEDLESS])
        entries = {key: entry for key, entry in self.entries.items() if key not in dropped}
        surplus = len(self.keys) - _MOST_NAMES
        pairs = enumerate(self.keys.items())
        return Ledger(entries, {name: key for nth, (name, key) in pairs if nth >= surplus or key in entries})

    def joined(self, other: Ledger) -> Ledger:
        """With all that another knows and this does not, or knows from later."""
        entries = dict(self.entries)
        for name, theirs in other.entries.items():
            ours = entries.get(self.task_key(name))
            if ours is None or (not ours.hold and _last_time(theirs) > _last_time(ours)):
                entries[self.task_key(name)] = theirs
        keys = {name: key for name, key in other.keys.items() if name not in self.entries}
        return Ledger(entries, keys | self.keys)

    def as_json(self) -> dict[str, Any]:
        entries = {key: _converted(entry, as_json) for key, entry in self.entries.items()}
        return {"entries": entries, "origins": self.keys}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Ledger:
        entries = {key: _converted(Entry(*fields), from_json) for key, fields in stored["entries"].items()}
        return cls(entries, dict(stored["origins"]))

    def is_sound(self) -> bool:
        """Whether every field has its type. A ledger from a remote may hold anything."""
        return all(type(key) is str for key in self.keys.values()) and all(
            map(_is_sound, self.entries.values())
        )


def _converted(entry: Entry, convert: Any) -> Entry:
    """With each event turned into JSON, or back."""
    claim, outcome, question, candidate = (
        None if each is None else convert(each)
        for each in (entry.claim, entry.outcome, entry.question, entry.candidate)
    )
    notes = tuple(map(convert, entry.notes))
    return Entry(claim, outcome, question, notes, entry.is_on_trunk, entry.attempts, candidate)


def _is_sound(entry: Entry) -> bool:
    return (
        isinstance(entry.claim, Claim | None)
        and isinstance(entry.outcome, Settlement | None)
        and isinstance(entry.question, Question | None)
        and isinstance(entry.candidate, Submission | None)
        and type(entry.attempts) is int
        and all(map(is_sound, entry.events()))
    )


def _last_time(entry: Entry) -> float:
    return max((event.time for event in entry.events()), default=0)
