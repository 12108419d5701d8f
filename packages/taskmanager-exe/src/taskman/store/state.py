"""What a clone remembers between commands, as one JSON file. docs/taskman-store.md lists the fields."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, cast

from planwork_core.files import replace_file, when_free
from taskman.errors import NoStore
from taskman.vcs.repository import FileChange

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


class State(TypedDict):
    version: int
    clone: str
    project: str
    vetted: str | None
    vetted_snapshots: str
    asked: str | None
    conflicts: dict[str, int]
    arrivals: dict[str, list[FileArrival]]
    rescues: dict[str, list[FileArrival]]
    contested: list[str]
    untold: Untold
    shown: dict[str, list[list[str]]]
    visits: dict[str, float]
    next_head: str | None
    swaps: list[Swap]
    displaced: list[Displaced]
    jj_operation: str


def new_state() -> State:
    return State(
        version=FORMAT_VERSION,
        clone=os.urandom(4).hex(),
        project="..",
        vetted=None,
        vetted_snapshots=UNKNOWN,
        asked=None,
        conflicts={},
        arrivals={},
        rescues={},
        contested=[],
        untold=nothing_untold(),
        shown={},
        visits={},
        next_head=None,
        swaps=[],
        displaced=[],
        jj_operation="",
    )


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
    changes = state["arrivals"].get(path)
    return changes[-1] if changes else FileArrival(None, None)


def blobs_of(arrivals: Iterable[FileArrival]) -> list[str]:
    return [blob for each in arrivals for blob in (each.before, each.after) if blob]


def likely_blobs(state: State, changes: Mapping[str, FileChange]) -> list[str]:
    """The versions that checking these changes nearly always needs, so that one process can read them."""
    recent = (each for path in changes for each in state["arrivals"].get(path, [])[-2:])
    return [*(entry.blob for change in changes.values() for entry in change if entry), *blobs_of(recent)]


def read_state(path: Path) -> State:
    try:
        stored: dict[str, Any] = json.loads(when_free(path.read_bytes, path))
        if stored["version"] > FORMAT_VERSION:
            raise NoStore(
                f"{path} has format {stored['version']}, and this taskman reads up to {FORMAT_VERSION}.",
                "Use the newer taskman that wrote it.",
            )
        blank: dict[str, Any] = dict(new_state())
        stored = {field: blank[field] for field in _ADDED_LATER} | stored | {"version": FORMAT_VERSION}
        for field, value in blank.items():
            if not isinstance(stored[field], str | None if value is None else type(value)):
                raise TypeError(field)
        stored["swaps"] = [Swap(*each) for each in stored["swaps"]]
        stored["displaced"] = [Displaced(*each) for each in stored["displaced"]]
        for field in ("arrivals", "rescues"):
            stored[field] = {
                file: [FileArrival(*each) for each in rows] for file, rows in stored[field].items()
            }
    except (ValueError, KeyError, TypeError, RecursionError):
        raise NoStore(
            f"{path} is damaged.", "Delete it and run `taskman init`; the files and their history are kept."
        ) from None
    return cast("State", stored)


def write_state(path: Path, state: State) -> None:
    replace_file(path, json.dumps(state, separators=(",", ":")).encode(), staging=path.with_suffix(".new"))
