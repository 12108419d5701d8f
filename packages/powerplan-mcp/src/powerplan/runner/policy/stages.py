"""Where a candidate goes next."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from powerplan.landing.queue import Candidate, Cause, Stage

_OWN_FAULTS: set[Cause] = {
    "check",
    "hook",
    "guard",
    "review",
    "markers",
    "crash",
    "overrun",
    "nothing",
    "released",
}


class Consequence(NamedTuple):
    stage: Stage
    counts: bool = False
    """As a failed attempt."""
    is_last: bool = False
    """It gets no further session, and its tasks are to be marked as failed."""


def consequence(
    candidate: Candidate, cause: Cause, *, attempts_left: int, is_excused: bool = False
) -> Consequence:
    """`is_excused` says that its session stood on work that has failed."""
    if cause in ("asked", "stopped"):
        return Consequence("unfinished")
    if is_excused and cause != "guard":
        return Consequence("repair")
    if cause == "failed":
        return Consequence("repair", is_last=True)
    if cause == "guard":
        # The agent gets one repair to undo it. Then a person decides, since it may be meant.
        return Consequence("held") if candidate.objections else Consequence("repair", counts=True)
    counts = cause in _OWN_FAULTS and not (candidate.has_grace and cause == "check")
    return Consequence("repair", counts, is_last=counts and attempts_left <= 1)


def next_in_line(waiting: Iterable[Candidate], met: Collection[str]) -> Candidate | None:
    """The first whose needs are on the trunk or ahead of it. `met` has the keys of those tasks."""
    return next((each for each in waiting if all(key in met for key in each.needs)), None)


def with_their_needs(keys: Iterable[str], ahead: list[Candidate]) -> list[Candidate]:
    """Those of the queue that have these tasks, and all that they stand on, in the queue's order."""
    wanted, found = set(keys), []
    for candidate in reversed(ahead):
        if not wanted.isdisjoint(candidate.keys):
            wanted.update(candidate.needs)
            found.append(candidate)
    return found[::-1]
