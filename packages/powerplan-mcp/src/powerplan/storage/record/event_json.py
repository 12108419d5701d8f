"""Events as JSON, and reading that from bytes that others may have written."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_type_hints

from powerplan.storage.record import events
from powerplan.storage.record.events import Event, FailedAttempt

_KINDS = {each.kind: each for each in vars(events).values() if "kind" in getattr(each, "__dict__", ())}
_LATEST_TIME = 1e11
"""It is still a date."""
_TIMES = ("time", "until", "seconds")

Kind = TypeVar("Kind", bound=Event)


def as_json(event: Event) -> dict[str, Any]:
    defaults = type(event)
    fields = {name: value for name, value in vars(event).items() if value != getattr(defaults, name, ...)}
    return {"kind": event.kind, **fields}


def from_json(fields: dict[str, Any]) -> Event:
    """A kind that only a later version knows gives a plain `Event`."""
    if fields["kind"] in ("released", "noted") and fields.keys() & {"log", "attempts"}:
        fields = fields | {"kind": FailedAttempt.kind}  # Version 0.2 had no kind for it.
    kind: type[Event] = _KINDS.get(fields["kind"], Event)
    return kind(**fields)


def changed(event: Kind, **fields: Any) -> Kind:
    return type(event)(**vars(event) | fields)


def is_sound(event: Event) -> bool:
    """Whether it has each field of its kind, with a value of the right type."""
    kind: type = type(event)
    fields = _types_of(kind)
    return all(_fits(getattr(event, name, ...), hint) for name, hint in fields) and all(
        type(time := getattr(event, name, 0)) in (int, float) and abs(time) < _LATEST_TIME for name in _TIMES
    )


@cache
def _types_of(kind: type) -> list[tuple[str, Any]]:
    return [(name, hint) for name, hint in get_type_hints(kind).items() if name != "kind"]


def _fits(value: Any, hint: Any) -> bool:
    if type(value) is hint or (hint is float and type(value) is int):
        return True
    if isinstance(hint, UnionType):
        return any(_fits(value, each) for each in hint.__args__)
    return hint == Sequence[str] and type(value) in (list, tuple) and all(type(each) is str for each in value)


def parse_events(data: bytes) -> list[Event]:
    """One event a line. A line that holds none, as when a kill has torn it, is passed over."""
    found = []
    for line in filter(None, data.split(b"\n")):
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            if is_sound(event := from_json(json.loads(line))):
                found.append(event)
    return found


def as_lines(news: Iterable[Event]) -> list[bytes]:
    return [compact(as_json(event)) for event in news]


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
