"""The record in the git folder: a log of all events, and a summary of it so far, so that reads stay quick."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from powerplan.storage.record.ledger import Event, Ledger
from powerplan.storage.state_folder import StateFolder

LOG = "record.jsonl"
SUMMARY = "record.json"
_BYTES_BETWEEN_SUMMARIES = 60_000
_EVENT_KEYS = {"key", "kind", "name", "task", "time", "agent", "clone", "checkout", "where", "branch"}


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
            summary = self._summary(size)
            known = Reading(summary.ledger, summary, (), summary.offset, stamp)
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
        self.folder.append(LOG, [json.dumps(event, separators=(",", ":")).encode() for event in events])
        known = self._readings.get(self.folder.path)
        if known and not known.summary.remote and known.end - known.summary.offset > _BYTES_BETWEEN_SUMMARIES:
            reading = self.read()
            self.save(Summary(reading.ledger.pruned(), reading.end))

    def save(self, summary: Summary) -> None:
        stored = {"offset": summary.offset, "remote": summary.remote, **summary.ledger.as_json()}
        self.folder.write(SUMMARY, json.dumps(stored, separators=(",", ":")).encode(), locked=False)

    def history(self) -> list[Event]:
        return parse_events(self.folder.read(LOG))

    def _summary(self, log_size: int) -> Summary:
        """A damaged one is made again from the log."""
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            stored = json.loads(self.folder.read(SUMMARY))
            return Summary(Ledger.from_json(stored), min(stored["offset"], log_size), stored["remote"])
        return Summary(Ledger())


def parse_events(data: bytes) -> list[Event]:
    """A line that a kill has torn is passed over."""
    events = []
    for line in filter(None, data.split(b"\n")):
        with suppress(ValueError):
            event: Any = json.loads(line)
            if isinstance(event, dict) and event.keys() >= _EVENT_KEYS:
                events.append(event)
    return events  # type: ignore[return-value]


def new_key() -> str:
    return os.urandom(6).hex()
