"""The `[key: value]` markers that trail a task's line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from planwork_core import agents

KEYS = ("id", "needs", "excludes", "value", "cost", "chance", "status", "agent")
"""In the order in which they are written."""
MAX_AMOUNT = 10**12

_MARKER = re.compile(rf"(?<![^\s\]])\[((?ai:{'|'.join(KEYS[:-1])}))\s?:([^\[\]]*)\]")
_ID = re.compile(r"\w[\w./-]{0,63}")
_AMOUNT = re.compile(r"([0-9]{1,13})(?:\.0)?")
_CHANCE = re.compile(r"([0-9]*\.?[0-9]+) ?(%?)")


class Marker(NamedTuple):
    key: str
    value: str
    source: str
    """As typed, with the space before it."""


class MarkerFault(NamedTuple):
    """A marker that cannot be read."""

    key: str
    source: str

    def __str__(self) -> str:
        return f"{self.source.strip()[:80]} is not {_READERS[self.key][1]}."


class Markers(NamedTuple):
    """What a task's markers say."""

    id: str | None = None
    needs: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    value: int = 1
    cost: int = 1
    chance: float = 1.0
    status: str | None = None
    agent: str | None = None
    faults: tuple[MarkerFault, ...] = ()

    def given(self) -> dict[str, Any]:
        """The markers that differ from their defaults, ready for JSON."""
        triples = zip(KEYS, self, NO_MARKERS, strict=False)
        given: dict[str, Any] = {key: value for key, value, default in triples if value != default}
        if self.needs:
            given["needs"] = list(self.needs)
        if self.excludes:
            given["excludes"] = list(self.excludes)
        return given


NO_MARKERS = Markers()


def split_markers(text: str) -> tuple[str, list[Marker]]:
    """A line's words, and the markers after them. `text` has no trailing space."""
    markers = []
    end = len(text)
    while text.endswith("]", 0, end) and (found := _marker_ending_at(text, end)):
        start = found.start()
        while start and text[start - 1].isspace():
            start -= 1
        markers.append(Marker(found[1].lower(), found[2].strip(), text[start:end]))
        end = start
    return text[:end], markers[::-1]


def _marker_ending_at(text: str, end: int) -> re.Match[str] | None:
    start = text.rfind("[", 0, end)
    return _MARKER.fullmatch(text, start, end) or agents.MARKER.fullmatch(text, start, end)


def stranded_marker(words: str) -> str | None:
    """A dependency marker that has no effect, since other text follows it."""
    for found in _MARKER.finditer(re.sub("`[^`]*`", "``", words)):
        if found[1].lower() in ("needs", "excludes"):
            return found[0]
    return None


def read_markers(markers: Iterable[Marker]) -> Markers:
    values: dict[str, Any] = {}
    lists: dict[str, list[str]] = {}
    faults = []
    for key, text, source in markers:
        if not text:
            continue
        read, _ = _READERS[key]
        value = read(text)
        if value is None:
            faults.append(MarkerFault(key, source))
        elif isinstance(value, tuple):
            lists.setdefault(key, []).extend(value)
        else:
            values[key] = value
    for key, ids in lists.items():
        values[key] = tuple(dict.fromkeys(ids))
    return Markers(**values, faults=tuple(faults)) if values or faults else NO_MARKERS


def change_markers(markers: list[Marker], changes: Mapping[str, str]) -> list[Marker]:
    """Set each key, or drop it for an empty value. The other markers keep their place and spelling."""
    for key, value in changes.items():
        if [marker.value for marker in markers if marker.key == key] == [value]:
            continue
        later = KEYS[KEYS.index(key) :]
        position = next((n for n, marker in enumerate(markers) if marker.key in later), len(markers))
        markers = [marker for marker in markers if marker.key != key]
        if value:
            source = agents.with_marker("", value) if key == "agent" else f" [{key}: {value}]"
            markers.insert(position, Marker(key, value, source))
    return markers


def _ids(text: str) -> tuple[str, ...] | None:
    ids = tuple(re.findall(r"[^\s,;]+", text))
    return ids if all(map(_ID.fullmatch, ids)) else None


def _amount(text: str) -> int | None:
    found = _AMOUNT.fullmatch(text)
    return int(found[1]) if found and int(found[1]) <= MAX_AMOUNT else None


def _chance(text: str) -> float | None:
    found = _CHANCE.fullmatch(text[:40])
    chance = float(found[1]) / (100 if found[2] else 1) if found else None
    return chance if chance is not None and chance <= 1 else None


_LIST = (_ids, "a list of task ids, separated by commas")
_NUMBER = (_amount, "a whole number from 0 to 10^12 (for fractions, use a smaller unit)")
_READERS: dict[str, tuple[Callable[[str], object], str]] = {
    "id": (
        lambda text: text if _ID.fullmatch(text) else None,
        "one word of up to 64 letters, digits or ._/-",
    ),
    "needs": _LIST,
    "excludes": _LIST,
    "value": _NUMBER,
    "cost": _NUMBER,
    "chance": (_chance, "a number from 0 to 1, such as 0.7"),
    "status": (
        lambda text: "failed" if text.lower() == "failed" else None,
        "[status: failed], the only status",
    ),
    "agent": (str, "an agent id"),
}
