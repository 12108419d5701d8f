"""The record in the git folder: a log of all events, and a summary of it so far, so that reads stay quick."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from powerplan.storage.checked_json import checked_bytes, checked_fields
from powerplan.storage.record.event_json import as_lines, compact, parse_events
from powerplan.storage.record.events import Event
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.state_folder import StateFolder

LOG = "record.jsonl"
SUMMARY = "record.json"
_CHOICE = "remote.json"
_BYTES_BETWEEN_SUMMARIES = 60_000


class Sharing(NamedTuple):
    """Where a shared record is, and how it was last seen."""

    name: str
    """The remote's name or address."""
    ref: str
    committer: str = ""
    trunk: str | None = None
    tip: str | None = None
    time: float = 0
    broken: str | None = None
    """What has happened to it, if `share` must restore it."""
    sent: dict[str, str] | None = None
    """For each clone, the key of its last event that the remote has."""
    is_paused: bool = False
    """It was restored, and may lack the claims of clones that have not joined again."""


class LedgerSummary(NamedTuple):
    ledger: Ledger
    offset: int = 0
    """It has the log's events up to here."""
    sharing: Sharing | None = None
    """With this, the ledger is the remote's, and the log past `offset` is yet to be sent."""


class RecordCache(NamedTuple):
    ledger: Ledger
    summary: LedgerSummary
    recent: tuple[Event, ...] = ()
    """The events after the summary."""
    end: int = 0
    stamp: tuple[object, ...] = ()
    damaged_lines: int = 0


class LocalStore:
    def __init__(self, folder: StateFolder, caches: dict[str, RecordCache]) -> None:
        """`caches` is kept between calls, so that only new events are read."""
        self.folder = folder
        self._caches = caches

    def read(self) -> RecordCache:
        summary_stamp, log_stamp = self.folder.stamp(SUMMARY), self.folder.stamp(LOG)
        size = log_stamp[1] if log_stamp else 0
        stamp = (summary_stamp, log_stamp and log_stamp[0])
        known = self._caches.get(self.folder.path)
        if known is None or known.stamp != stamp or size < known.end:
            summary = self._summary()
            known = RecordCache(summary.ledger, summary, (), min(summary.offset, size), stamp)
        if size > known.end:
            data = self.folder.read(LOG, known.end)
            data = data[: data.rfind(b"\n") + 1]
            events = parse_events(data)
            known = known._replace(
                ledger=known.ledger.after(events),
                recent=(*known.recent, *events),
                end=known.end + len(data),
                damaged_lines=known.damaged_lines + sum(map(bool, data.split(b"\n"))) - len(events),
            )
        self._caches[self.folder.path] = known
        return known

    @property
    def sharing(self) -> Sharing | None:
        return self.read().summary.sharing

    def append(self, events: Sequence[Event]) -> None:
        """Add events to the log, and now and then a new summary. Only under the lock."""
        known = self._caches.get(self.folder.path)
        if known and known.summary.offset > known.end:
            self.save(known.summary._replace(offset=known.end))  # The log was cut short, as by a power cut.
        self.folder.append(LOG, as_lines(events))
        if (
            known
            and not known.summary.sharing
            and known.end - known.summary.offset > _BYTES_BETWEEN_SUMMARIES
        ):
            known = self.read()
            self.save(LedgerSummary(known.ledger.pruned(), known.end))

    def save(self, summary: LedgerSummary) -> None:
        sharing = summary.sharing and summary.sharing._asdict()
        fields = {"offset": summary.offset, "remote": sharing, **summary.ledger.as_json()}
        self.folder.write(SUMMARY, checked_bytes(fields), locked=False)

    def history(self) -> list[Event]:
        return parse_events(self.folder.read(LOG))

    def choose(self, sharing: Sharing | None) -> None:
        """Store the remote, or None to work apart. A lost summary then cannot end the sharing unnoticed."""
        self.folder.write(_CHOICE, compact(sharing and {"name": sharing.name, "ref": sharing.ref}))

    def has_chosen_to_work_apart(self) -> bool:
        return self.folder.read(_CHOICE) == compact(None)

    def _summary(self) -> LedgerSummary:
        """Read the summary. A damaged one is made again from the log, or by `share`."""
        if stored := checked_fields(self.folder.read(SUMMARY)):
            known = {
                name: value for name, value in (stored["remote"] or {}).items() if name in Sharing._fields
            }
            sharing = Sharing(**{"sent": stored.get("sent"), **known}) if known else None
            return LedgerSummary(Ledger.from_json(stored), stored["offset"], sharing)
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            chosen = json.loads(self.folder.read(_CHOICE))
            sharing = Sharing(str(chosen["name"]), str(chosen["ref"]), broken="is damaged in this clone")
            return LedgerSummary(Ledger(), 0, sharing)
        return LedgerSummary(Ledger())
