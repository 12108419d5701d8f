"""Reading what stands after a marker's key. Each reader gives None for what it cannot read."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from powerplan.markdown.patterns import pattern

MAX_AMOUNT = 10**12
PHASE_WORDS = "phase|milestone|task|step|epic|chunk|iteration|sprint"

_ID = pattern(r"\w[\w./-]{0,63}")
_NAME_IN_A_LIST = pattern(
    rf"(?:[^\s,;#]+#|[+-]?)(?i:{PHASE_WORDS}) +(?:[0-9][\w.]*|[A-Z]|[IVX]+)(?![^\s,;])"
    # A phase in other words, such as "Fase 2". It is two ids after all if the plan has both.
    r"|[^\W\d_]+(?: [^\W\d_]+)? (?:\d[\d.]*|[IVX]+)(?=\s*(?:[,;]|$))|[^\s,;]+"
)
_OTHER_PLAN = r"^[\w./@%-]{1,255}\.md#"
_NUMBER = r"([0-9]{1,13}(?:\.[0-9]{1,6})?|\.[0-9]{1,6})"
_DURATION = pattern(rf"{_NUMBER} ?(?:(m)(?:ins?|inutes?)?|(h)(?:rs?|ours?)?|(d)(?:ays?)?) ?", re.IGNORECASE)
_CHANCE = pattern(r"([0-9]*\.?[0-9]+) ?(%?)")
_PRIORITIES = {"critical": 0, "high": 1, "medium": 2, "low": 3} | {f"p{n}": n for n in range(5)}
_STATUSES = {"failed": "failed", "dropped": "dropped"}


def names_in(text: str) -> list[str]:
    """The entries of a list of ids, in which a heading's label such as `Phase 2` is one."""
    return _NAME_IN_A_LIST.findall(text)


def entries_in(key: str, text: str) -> list[str]:
    """The entries of any marker that holds a list."""
    return names_in(text) if key in ("needs", "excludes") else list(_words(text))


def amount(text: str) -> float | None:
    """A number within the limit. A whole one stays an `int`."""
    return _within_limit(float(text)) if re.fullmatch(_NUMBER, text) else None


def hours(text: str) -> float | None:
    """An amount, or a duration such as `30m`, `1h 30m` or `2d`. A day has 8 hours."""
    parts = list(_DURATION.finditer(text[:40]))
    if not parts or "".join(part[0] for part in parts) != text:
        return amount(text)
    minutes = sum(float(part[1]) * (1 if part[2] else 60 if part[3] else 480) for part in parts)
    return _within_limit(minutes / 60)


def _within_limit(number: float) -> float | None:
    if number > MAX_AMOUNT:
        return None
    return int(number) if number.is_integer() else number


def _id(text: str) -> str | None:
    return text if _ID.fullmatch(text) else None


def _ids(text: str) -> tuple[str, ...] | None:
    ids = tuple(text.replace(",", " ").replace(";", " ").split())
    return ids if all(map(_ID.fullmatch, ids)) else None


def _needs(text: str) -> tuple[str, ...] | None:
    """Each is an id or a heading's label, and may follow the path of another plan."""
    names = tuple(names_in(text))
    own = (re.sub(_OTHER_PLAN, "", name) if "#" in name else name for name in names)
    return names if all(_ID.fullmatch(name.replace(" ", "")) for name in own) else None


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for each in re.split("[,;]", text) if (word := each.strip().strip("`")))


def _chance(text: str) -> float | None:
    found = _CHANCE.fullmatch(text[:40])
    chance = float(found[1]) / (100 if found[2] else 1) if found else None
    return chance if chance is not None and chance <= 1 else None


class Reader(NamedTuple):
    read: Callable[[str], object]
    wanted: str
    """What it takes, for a message."""


READERS = {
    "id": Reader(_id, "one word of up to 64 letters, digits or ._/-"),
    "needs": Reader(_needs, "a list of task ids, phases or path.md#id, separated by commas"),
    "excludes": Reader(_ids, "a list of task ids, separated by commas"),
    "value": Reader(amount, "a number from 0 to 10^12"),
    "cost": Reader(hours, "a number from 0 to 10^12, or a time such as 30m, 1.5h or 2d"),
    "chance": Reader(_chance, "a number from 0 to 1, such as 0.7"),
    "priority": Reader(lambda text: _PRIORITIES.get(text.lower()), "P0 to P4, critical, high, medium or low"),
    "for": Reader(str, "human, agent, or an agent's id"),
    "tags": Reader(_words, "a list of words"),
    "files": Reader(_words, "a list of paths or globs"),
    "status": Reader(lambda text: _STATUSES.get(text.lower()), "failed or dropped"),
    "agent": Reader(str, "an agent id"),
}
"""In the order in which markers are written."""
