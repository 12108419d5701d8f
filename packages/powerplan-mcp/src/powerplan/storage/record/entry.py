"""What the record knows of one task, and how each kind of event changes that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from powerplan.storage.record.event_json import changed
from powerplan.storage.record.events import (
    Claim,
    Erasure,
    Event,
    FailedAttempt,
    Failure,
    Finish,
    Lapse,
    Note,
    OutcomeKind,
    Question,
    Release,
    Removal,
    Renewal,
    Reopening,
    Reply,
    Settlement,
    Submission,
    TrunkArrival,
)

_MOST_NOTES = 10


class Entry(NamedTuple):
    claim: Claim | None = None
    outcome: Settlement | None = None
    question: Question | None = None
    notes: tuple[Event, ...] = ()
    """What earlier attempts have left."""
    is_on_trunk: bool = False
    """Whether the trunk's plan shows its outcome."""
    attempts: int = 0
    """Those of runs that have failed since it was last finished or marked as failed."""
    candidate: Submission | None = None

    @property
    def kind(self) -> OutcomeKind | None:
        return self.outcome.kind if self.outcome else None

    @property
    def hold(self) -> Claim | Submission | None:
        return self.claim or self.candidate

    @property
    def lapse(self) -> Lapse | None:
        """The last claim, if it lapsed and nothing has happened since."""
        last = self.notes[-1] if self.notes else None
        return last if isinstance(last, Lapse) else None

    @property
    def is_active(self) -> bool:
        """Whether it is held or asked about, or some copy may show a tick that no longer counts."""
        was_done_again = self.outcome and self.outcome.overruled is not None and not self.is_on_trunk
        return bool(self.hold or self.question or self.kind == "reopened" or was_done_again)

    @property
    def is_needless(self) -> bool:
        """Whether the trunk's plan says all that matters of it."""
        is_over = self.outcome is None or self.is_on_trunk or self.outcome.on_trunk
        return is_over and not (self.hold or self.question)

    def events(self) -> Iterator[Event]:
        return filter(None, (self.claim, self.outcome, self.question, self.candidate, *self.notes))


NO_ENTRY = Entry()


def entry_after(entry: Entry, event: Event) -> Entry:
    """Apply an event. One that was kept offline may be about what is over, and then does nothing."""
    match event:
        case Claim() | Renewal() | Lapse() | Release() | Submission():
            return _after_change_of_hold(entry, event)
        case Settlement() | TrunkArrival() | Erasure():
            return _after_change_of_outcome(entry, event)
        case FailedAttempt() if event.attempts is not None:
            return _with_note(entry._replace(attempts=event.attempts), event)
        case FailedAttempt() | Note():
            return _with_note(entry, event)
        case Question():
            return _released(entry._replace(question=event), event)
        case Reply() if _is_about(event, entry.question):
            return _with_note(entry._replace(question=None), event)
        case Removal():
            return entry._replace(claim=None, question=None, candidate=None, is_on_trunk=bool(entry.outcome))
    return entry


def _after_change_of_hold(entry: Entry, event: Event) -> Entry:
    claim = entry.claim
    match event:
        case Claim() if not (event.reserved and claim):
            return entry._replace(claim=event)
        case Renewal() if claim and _is_about(event, claim):
            return entry._replace(claim=changed(claim, until=max(claim.until, event.until)))
        case Lapse() if claim and _is_about(event, claim) and claim.until <= event.until:
            return entry._replace(claim=None) if claim.reserved else _released(entry, event)
        case Release():
            return _released(entry, event)
        case Submission() if entry.kind != "finished":
            return entry._replace(claim=None, candidate=event)
    return entry


def _after_change_of_outcome(entry: Entry, event: Event) -> Entry:
    outcome = entry.outcome
    match event:
        case Settlement() if event.after not in (None, outcome.key if outcome else ""):
            return entry  # The tick was noticed on an old view of a shared record.
        case Finish():
            return _with_note(Entry(outcome=event, notes=entry.notes), event)
        case Failure() if entry.kind == "finished" and event.overruled is None:
            return _with_note(entry, event)  # Whoever failed did not know of the finish.
        case Failure():
            return _released(
                entry._replace(outcome=event, is_on_trunk=False, attempts=0, candidate=None), event
            )
        case Reopening() if _is_about(event, outcome):
            return entry._replace(outcome=event, is_on_trunk=False, candidate=None)
        case TrunkArrival() if outcome and _is_about(event, outcome):
            return entry._replace(is_on_trunk=True)
        case Erasure() if outcome and _is_about(event, outcome):
            return entry._replace(outcome=changed(outcome, was_erased=True))
    return entry


def _is_about(event: Event, earlier: Event | None) -> bool:
    return event.of is None or (earlier is not None and earlier.key == event.of)


def _released(entry: Entry, event: Event) -> Entry:
    if _is_about(event, entry.candidate):
        entry = entry._replace(candidate=None)
    if _is_about(event, entry.claim):
        entry = entry._replace(claim=None)
    return _with_note(entry, event)


def _with_note(entry: Entry, event: Event) -> Entry:
    is_worth_keeping = event.note is not None or isinstance(event, Lapse)
    return entry._replace(notes=(*entry.notes, event)[-_MOST_NOTES:]) if is_worth_keeping else entry
