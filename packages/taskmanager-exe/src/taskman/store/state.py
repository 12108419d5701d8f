"""What a clone remembers between commands, as one JSON file. docs/taskman-store.md lists the fields."""

import json
import os
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from planwork_core.files import when_free
from taskman.errors import NoStore

FORMAT_VERSION = 2
REMEMBERED_ARRIVALS = 50
UNKNOWN = "unknown"
"""Stands for `vetted_snapshots` where nobody noted it. The snapshots so far then count as checked."""
_ADDED_LATER = ("contested", "untold", "shown", "visits", "vetted_snapshots", "asked")


class Swap(NamedTuple):
    """One file's replacement. Its versions lie in the journal's folder, under names that start with `key`."""

    key: str
    path: str


class Displaced(NamedTuple):
    """A file that a swap took out of the store, and that a program may still be writing."""

    key: str
    path: str
    expected: str
    """The name of the copy that holds what of it is accounted for."""
    since: float
    signature: str = ""


class FileArrival(NamedTuple):
    """A change to one file in this clone, as blob ids."""

    before: str | None
    after: str | None
    raced: bool = False
    """A write can have its lines without having read the file: taskman merged them in, or was told them."""
    by: str | None = None
    """The agent or session that made it here. None for what taskman brought."""


class Untold(TypedDict):
    """What the reply of the next sync that succeeds must say, for each file."""

    kept: dict[str, list[str]]
    removed: dict[str, list[str]]
    restored: dict[str, str]
    """Its keys are the deleted files that were put back."""
    new: list[str]


class State:
    """A new one is that of a new clone."""

    def __init__(self) -> None:
        self.version = FORMAT_VERSION
        self.clone = os.urandom(4).hex()
        self.project = ".."
        self.vetted: str | None = None
        self.vetted_snapshots = UNKNOWN
        self.asked: str | None = None
        self.conflicts: dict[str, int] = {}
        self.arrivals: dict[str, list[FileArrival]] = {}
        self.rescues: dict[str, list[FileArrival]] = {}
        self.contested: list[str] = []
        self.untold = nothing_untold()
        self.shown: dict[str, list[list[str]]] = {}
        self.visits: dict[str, float] = {}
        self.next_head: str | None = None
        self.swaps: list[Swap] = []
        self.displaced: list[Displaced] = []
        self.jj_operation = ""


def nothing_untold() -> Untold:
    return Untold(kept={}, removed={}, restored={}, new=[])


def note_arrival(arrivals: dict[str, list[FileArrival]], path: str, arrival: FileArrival) -> None:
    """Only a deletion ends the list. Beyond the limit two old ones are joined, if possible one writer's."""
    changes = arrivals[path] = [*arrivals.get(path, []), arrival] if arrival.after else [arrival]
    if len(changes) > REMEMBERED_ARRIVALS:
        older = pairwise(changes[: REMEMBERED_ARRIVALS // 2 + 1])
        at = next((at for at, (one, other) in enumerate(older) if one.by == other.by), 0)
        first, second = changes[at : at + 2]
        # Someone may have read the file between the two, so the first one's lines prove nothing now.
        changes[at : at + 2] = [
            FileArrival(first.before, second.after, True, first.by if first.by == second.by else None)
        ]


def last_arrival(state: State, path: str) -> FileArrival:
    changes = state.arrivals.get(path)
    return changes[-1] if changes else FileArrival(None, None)


def blobs_of(arrivals: Iterable[FileArrival]) -> list[str]:
    return [blob for each in arrivals for blob in (each.before, each.after) if blob]


def read_state(path: Path) -> State:
    state = State()
    try:
        stored: dict[str, Any] = json.loads(when_free(path.read_bytes, path))
        if stored["version"] > FORMAT_VERSION:
            raise NoStore(
                f"{path} has format {stored['version']}, and this taskman reads up to {FORMAT_VERSION}.",
                "Use the newer taskman that wrote it.",
            )
        for field, blank in vars(state).items():
            value = stored.get(field, blank) if field in _ADDED_LATER else stored[field]
            if not isinstance(value, str | None if blank is None else type(blank)):
                raise TypeError(field)
            setattr(state, field, value)
        state.version = FORMAT_VERSION
        state.swaps = [Swap(*each) for each in state.swaps]
        state.displaced = [Displaced(*each) for each in state.displaced]
        for rows in (*state.arrivals.values(), *state.rescues.values()):
            rows[:] = [FileArrival(*each) for each in rows]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise NoStore(
            f"{path} is damaged.", "Delete it and run `taskman init`; the files and their history are kept."
        ) from None
    return state
