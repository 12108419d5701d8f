"""The record in the git folder: a log of all events, and a summary of it so far, so that reads stay quick."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from powerplan.storage.record.checked_json import checked_bytes, checked_fields
from powerplan.storage.record.events import Event, as_lines, compact, parse_events
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.state_folder import StateFolder

LOG = "record.jsonl"
SUMMARY = "record.json"
_CHOICE = "remote.json"
_BYTES_BETWEEN_SUMMARIES = 60_000


class Summary(NamedTuple):
    ledger: Ledger
    offset: int = 0
    """It has the log's events up to here."""
    remote: dict[str, Any] | None = None
    """If the record is shared: where, and when it was last seen. The ledger is then the remote's, and the log
    past `offset` is yet to be sent."""


class Reading(NamedTuple):
    ledger: Ledger
    summary: Summary
    recent: tuple[Event, ...]
    """The events after the summary."""
    end: int
    stamp: tuple[object, ...]


class LocalStore:
    def __init__(self, folder: StateFolder, readings: dict[str, Reading]) -> None:
        """`readings` is kept between calls, so that only new events are read."""
        self.folder = folder
        self._readings = readings

    def read(self) -> Reading:
        summary_stamp, log_stamp = self.folder.stamp(SUMMARY), self.folder.stamp(LOG)
        size = log_stamp[1] if log_stamp else 0
        stamp = (summary_stamp, log_stamp and log_stamp[0])
        known = self._readings.get(self.folder.path)
        if known is None or known.stamp != stamp or size < known.end:
            summary = self._summary()
            known = Reading(summary.ledger, summary, (), min(summary.offset, size), stamp)
        if size > known.end:
            data = self.folder.read(LOG, known.end)
            data = data[: data.rfind(b"\n") + 1]
            events = parse_events(data)
            ledger = known.ledger.after(events)
            known = Reading(ledger, known.summary, (*known.recent, *events), known.end + len(data), stamp)
        self._readings[self.folder.path] = known
        return known

    def append(self, events: Sequence[Event]) -> None:
        """Only under the lock, so nothing can have been appended meanwhile."""
        known = self._readings.get(self.folder.path)
        if known and known.summary.offset > known.end:
            self.save(known.summary._replace(offset=known.end))  # The log was cut short, as by a power cut.
        self.folder.append(LOG, as_lines(events))
        if known and not known.summary.remote and known.end - known.summary.offset > _BYTES_BETWEEN_SUMMARIES:
            reading = self.read()
            self.save(Summary(reading.ledger.pruned(), reading.end))

    def save(self, summary: Summary) -> None:
        fields = {"offset": summary.offset, "remote": summary.remote, **summary.ledger.as_json()}
        self.folder.write(SUMMARY, checked_bytes(fields), locked=False)

    def history(self) -> list[Event]:
        return parse_events(self.folder.read(LOG))

    def set_remote(self, settings: dict[str, Any] | None) -> None:
        """None to work apart. Kept beside the summary, so that its loss cannot end the sharing unnoticed."""
        self.folder.write(_CHOICE, compact(settings))

    def has_chosen_to_work_apart(self) -> bool:
        return self.folder.read(_CHOICE) == compact(None)

    def _summary(self) -> Summary:
        """A damaged one is made again from the log, or by `share`."""
        if stored := checked_fields(self.folder.read(SUMMARY)):
            return Summary(Ledger.from_json(stored), stored["offset"], stored["remote"])
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            chosen = json.loads(self.folder.read(_CHOICE))
            remote = {"name": str(chosen["name"]), "ref": str(chosen["ref"])}
            return Summary(Ledger(), 0, remote | {"broken": "is damaged in this clone", "time": 0})
        return Summary(Ledger())
