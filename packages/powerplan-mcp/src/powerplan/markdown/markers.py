"""The `[key: value]` markers that trail a task's line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from planwork_core import agents
from powerplan.markdown.marker_values import READERS
from powerplan.markdown.patterns import pattern

KEYS = tuple(READERS)
LIST_KEYS = ("needs", "excludes", "tags", "files")
OTHER = "other"
"""The key of a bracket among the markers that is none of ours. It counts among the task's words."""
FIELD = "field"
"""The same for what Obsidian reads only at the end of a line: `^block-id`, emoji fields, `[due:: x]`."""

_MARKER = pattern(rf"(?<![^\s\]])\[((?ai:{'|'.join(KEYS[:-1])}))\s?:(?!:)([^\[\]]*)\]")
_BRACKET = pattern(r"(?<![^\s\]])\[([\w -]+::)?[^\[\]]*\]")
_FIELD_START = pattern(r"(?<=\s)[\^📅⏳🛫➕✅❌🔺⏫🔼🔽⏬🔁🆔⛔🏁]")  # noqa: RUF001
_FIELDS = pattern(
    r"(?:\^[A-Za-z0-9-]+|[📅⏳🛫➕✅❌]\ufe0f? ?[0-9]{4}-[0-9]{2}-[0-9]{2}|[🔺⏫🔼🔽⏬]\ufe0f?"  # noqa: RUF001
    r"|🔁\ufe0f? ?every[\w ,!]{0,80}|[🆔🏁]\ufe0f? ?[\w-]+|⛔\ufe0f? ?[\w-]+(?: ?, ?[\w-]+)*)(?: +#[\w/-]+)*"
)
_LONGEST_FIELD = 300
_NEAR_MISSES = {
    "needs": "need|depends(?:[ _-]?on)?|dependenc(?:y|ies)|deps?|after|blocked[ _-]?by|requires",
    "excludes": "exclude|conflicts?",
    "cost": "estimate|est|effort",
    "priority": "prio|pri",
    "for": "assignee|assigned(?:[ _-]?to)?",
    "tags": "tag|labels?",
    "files": "file",
}
_NEAR_MISS = pattern(
    rf"(?<![^\s\]])\[(?:{'|'.join(f'(?P<{key}_>{forms})' for key, forms in _NEAR_MISSES.items())})"
    r"\s?:(?!:)[^\[\]]*\](?![(\[])",
    re.IGNORECASE,
)


class Marker(NamedTuple):
    key: str
    value: str
    source: str
    """As typed, with the space before it."""

    @property
    def is_foreign(self) -> bool:
        return self.key in (OTHER, FIELD)


class MarkerFault(NamedTuple):
    """A marker that cannot be read."""

    key: str
    source: str
    misspelt: bool = False
    """The key is the one that was probably meant."""

    def __str__(self) -> str:
        typed = self.source.strip()[:80]
        if self.misspelt:
            return f"{typed} is no marker; write [{self.key}:{typed.partition(':')[2]}."
        return f"{typed} is not {READERS[self.key].wanted}."


class Markers(NamedTuple):
    """What a task's markers say, in the order of `KEYS`."""

    id: str | None = None
    needs: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    value: float | None = None
    cost: float | None = None
    chance: float = 1.0
    priority: int | None = None
    assignee: str | None = None
    """From `[for: x]`."""
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    status: str | None = None
    agent: str | None = None
    faults: tuple[MarkerFault, ...] = ()

    def given(self) -> dict[str, Any]:
        """The markers that differ from their defaults, ready for JSON."""
        given: dict[str, Any] = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value, default in zip(KEYS, self, NO_MARKERS, strict=False)
            if value != default
        }
        if self.priority is not None:
            given["priority"] = f"P{self.priority}"
        return given


NO_MARKERS = Markers()


def split_markers(text: str) -> tuple[str, list[Marker]]:
    """A line's own words, and all that trails them. `text` has no trailing space."""
    markers = []
    end = len(text)
    while found := _last_piece(text, end):
        start, key, value = found
        while start and text[start - 1].isspace():
            start -= 1
        markers.append(Marker(key, value, text[start:end]))
        end = start
    while markers and markers[-1].key == OTHER:
        end += len(markers.pop().source)
    return text[:end], markers[::-1]


def without_markers(text: str) -> tuple[str, list[Marker]]:
    """All the words of a line, and our markers."""
    words, trailing = split_markers(text)
    foreign = "".join([each.source for each in trailing if each.is_foreign])
    return words + foreign, [each for each in trailing if not each.is_foreign] if foreign else trailing


def _last_piece(text: str, end: int) -> tuple[int, str, str] | None:
    """Where the marker, bracket or field that ends at `end` starts; its key and its value."""
    if text.endswith("]", 0, end):
        start = max(text.rfind("[", 0, end), 0)
        if found := _MARKER.fullmatch(text, start, end) or agents.MARKER.fullmatch(text, start, end):
            return start, found[1].lower(), found[2].strip()
        found = _BRACKET.fullmatch(text, start, end)
        return (start, FIELD if found[1] else OTHER, "") if found else None
    starts = [found.start() for found in _FIELD_START.finditer(text, max(end - _LONGEST_FIELD, 0), end)]
    return (starts[-1], FIELD, "") if starts and _FIELDS.fullmatch(text, starts[-1], end) else None


def stranded_marker(words: str) -> str | None:
    """A marker that has no effect, since other text follows it."""
    prose = _without_code(words) if "[" in words else ""
    for found in _MARKER.finditer(prose):
        is_link = prose.startswith(("(", "["), found.end())
        is_readable = READERS[found[1].lower()].read(found[2].strip()) is not None
        if not is_link and (is_readable or found[1].lower() in ("needs", "excludes")):
            return found[0]
    return None


def near_misses(words: str) -> tuple[MarkerFault, ...]:
    """Brackets such as `[depends: x]`, which were surely meant as markers."""
    found = _NEAR_MISS.finditer(_without_code(words))
    return tuple(MarkerFault(str(each.lastgroup).rstrip("_"), each[0], misspelt=True) for each in found)


def _without_code(words: str) -> str:
    return re.sub("`[^`]*`", "``", words) if "`" in words else words


def read_markers(markers: Iterable[Marker], words: str = "") -> Markers:
    values: dict[str, Any] = {}
    lists: dict[str, list[str]] = {}
    faults = list(near_misses(words)) if "[" in words and ":" in words else []
    for key, text, source in markers:
        if not text:
            continue
        value = READERS[key].read(text)
        if value is None:
            faults.append(MarkerFault(key, source))
        elif isinstance(value, tuple):
            lists.setdefault(key, []).extend(value)
        else:
            values["assignee" if key == "for" else key] = value
    for key, entries in lists.items():
        values[key] = tuple(dict.fromkeys(entries))
    return Markers(**values, faults=tuple(faults)) if values or faults else NO_MARKERS


def change_markers(markers: list[Marker], changes: Mapping[str, str]) -> list[Marker]:
    """Set each key, or drop it for an empty value. The other markers keep their place and spelling."""
    for key, value in changes.items():
        if [marker.value for marker in markers if marker.key == key] == [value]:
            continue
        later = (*KEYS[KEYS.index(key) :], FIELD)
        position = next((n for n, marker in enumerate(markers) if marker.key in later), len(markers))
        markers = [marker for marker in markers if marker.key != key]
        if value:
            source = agents.with_marker("", value) if key == "agent" else f" [{key}: {value}]"
            markers.insert(position, Marker(key, value, source))
    return markers
