"""Telling a task's ticks apart once it has had several. A failure's marker is a tick too.

All that the file shows of one is its stamp: its kind, and who signed the line.
"""

from __future__ import annotations

from collections.abc import Sequence

from powerplan.plan.model import Task
from powerplan.storage.record.events import Failure, Finish, OutcomeKind, Settlement

_MOST_STAMPS = 8


def is_settled(task: Task) -> bool:
    return task.done or task.failed


def kind_shown(task: Task) -> OutcomeKind:
    return "finished" if task.done else "failed" if task.failed else "reopened"


def stamp(kind: OutcomeKind, signer: str | None) -> str:
    """Such as "finished ada". A failure does not sign its line."""
    return f"{kind} {signer}" if signer and kind == "finished" else kind


def stamp_shown(task: Task) -> str:
    return stamp(kind_shown(task), task.markers.agent)


def is_old(task: Task, outcome: Settlement) -> bool:
    """Whether this copy shows a tick that the record has overruled."""
    match outcome:
        case Finish():  # Done again: only the signature tells the earlier tick from this one.
            return stamp_shown(task) != outcome.stamp and stamp_shown(task) in (outcome.overruled or ())
        case Failure():  # A tick is from an earlier attempt, if there was one.
            return task.done and outcome.overruled is not None
        case _:  # Reopened: no tick counts until the record has heard of a new one.
            return is_settled(task)


def latest(older: Sequence[str], newer: Sequence[str]) -> list[str]:
    return [*(each for each in older if each not in newer), *newer][-_MOST_STAMPS:]
