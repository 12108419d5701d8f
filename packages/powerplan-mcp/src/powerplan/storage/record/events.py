"""What the record holds, and reading that from bytes that others may have written."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal, TypedDict

Kind = Literal[
    "claimed",
    "renewed",
    "released",
    "lapsed",
    "finished",
    "failed",
    "reopened",
    "landed",
    "erased",
    "removed",
    "asked",
    "answered",
    "noted",
    "renamed",
    "queued",
    "attempted",
    "spent",
]


class _EventBasics(TypedDict):
    key: str
    kind: Kind
    name: str
    """The task's origin: the name under which the record first knew it."""
    task: str
    """Its id where this happened."""
    time: float
    agent: str | None
    clone: str
    checkout: str
    """Git's name for the worktree; empty for the main one. Never a path."""
    where: str
    """The name of that checkout's folder, for people."""
    branch: str | None


class Event(_EventBasics, total=False):
    words: str
    note: str
    seconds: float
    until: float
    reserved: bool
    """A claim that only keeps the next step of a task for whoever did the last."""
    is_new: bool
    """The task was added in that checkout, and is not on the trunk."""
    heads: list[str]
    """Commits that were made before it happened."""
    of: str
    """The key of the claim or the outcome that it ends. If that is over already, it does nothing."""
    after: str
    """The same for a tick that was only noticed: the key of the outcome before it, or empty."""
    files: list[str]
    stamp: str
    """Of a finish or a failure: what the file shows of it. See `ticks`."""
    overruled: list[str]
    """The stamps of the task's earlier ticks. Only its first outcome lacks this."""
    unmerged: list[str]
    """Those of them that a merge may yet bring."""
    was_erased: bool
    """A write from an older read took the tick out, so a commit of that is no reopening."""
    on_trunk: bool
    alias: str
    cost: float
    log: str
    """The name of a file in this clone's logs."""
    attempts: int
    """How many attempts of runs have failed at it by now."""
    candidate: str
    """The work that it is about, by its name in that clone's queue."""
    tokens: int
    cost_usd: float
    merge: str
    """On a reopening: the task is finished once this commit is on the trunk."""


_TEXT, _NUMBER, _FLAG, _TEXTS = (str,), (int, float), (bool,), (list,)
_TEXT_OR_NONE = (str, type(None))
_BASICS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("key", "kind", "name", "task", "clone", "checkout", "where"), _TEXT),
    **dict.fromkeys(("agent", "branch"), _TEXT_OR_NONE),
    "time": _NUMBER,
}
_TYPES = _BASICS | {
    **dict.fromkeys(("words", "note", "of", "after", "stamp", "alias", "log", "merge", "candidate"), _TEXT),
    **dict.fromkeys(("seconds", "until", "cost", "attempts", "tokens", "cost_usd"), _NUMBER),
    **dict.fromkeys(("reserved", "is_new", "on_trunk", "was_erased"), _FLAG),
    **dict.fromkeys(("heads", "files", "overruled", "unmerged"), _TEXTS),
}
_NEEDED = {
    "claimed": {*_BASICS, "seconds", "until"},
    "renewed": {*_BASICS, "until"},
    "lapsed": {*_BASICS, "until"},
    "renamed": {*_BASICS, "alias"},
}
_LARGEST_NUMBER = 1e11
"""As a time, it is still a date."""


def is_event(value: Any) -> bool:
    """Kinds and fields that only a later version knows are let through."""
    if type(value) is not dict or not value.keys() >= _NEEDED.get(str(value.get("kind")), _BASICS.keys()):
        return False
    for key, field in value.items():
        types = _TYPES.get(key)
        if types and type(field) not in types:
            return False
        if types is _TEXTS and not all(type(each) is str for each in field):
            return False
        if types is _NUMBER and key != "cost" and not abs(field) < _LARGEST_NUMBER:
            return False
    return True


def parse_events(data: bytes) -> list[Event]:
    """A line that a kill has torn is passed over."""
    events = []
    for line in filter(None, data.split(b"\n")):
        with suppress(ValueError, RecursionError):
            if is_event(event := json.loads(line)):
                events.append(event)
    return events


def as_lines(events: Iterable[Event]) -> list[bytes]:
    return [compact(event) for event in events]


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def new_key() -> str:
    return os.urandom(6).hex()
