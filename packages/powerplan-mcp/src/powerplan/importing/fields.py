"""The values of one record in a tracker's file. One of the wrong type is refused with its place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from planwork_core.errors import PlanworkError
from powerplan.importing.model import Criterion, Export, Issue
from powerplan.markdown.marker_values import READERS

_CRITERION = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)]) +(?:\[([ xX])\] +)?(?:#[0-9]+ +)?(\S.*)")


class BadExport(PlanworkError):
    """The source of an import is not what a known tracker writes, or is past a limit."""


def bad(place: str, problem: str, hint: str = "Correct it, or export it again.") -> BadExport:
    return BadExport(f"{place}: {problem}.", f"Nothing was written. {hint}")


class Fields:
    def __init__(self, values: object, place: str) -> None:
        if not isinstance(values, dict):
            raise bad(place, f"{_shown(values)} is no object with fields")
        self._values: dict[str, Any] = values
        self._read: set[str] = set()
        self.place = place

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def text(self, key: str) -> str:
        value = self._take(key)
        return "" if value is None else self._as_text(key, value)

    def word(self, key: str) -> str:
        return self.text(key).strip().lower()

    def required(self, key: str) -> str:
        if text := self.text(key).strip():
            return text
        raise bad(self.place, f"it has no {key}")

    def texts(self, key: str) -> list[str]:
        """A single value stands for a list of one."""
        value = self._take(key)
        values = value if isinstance(value, list) else [] if value is None else [value]
        return [text for each in values if (text := self._as_text(key, each).strip())]

    def lines(self, key: str) -> str:
        """Markdown, which may also come as a list."""
        is_list = isinstance(self._values.get(key), list)
        return "\n".join(f"- {each}" for each in self.texts(key)) if is_list else self.text(key)

    def number(self, key: str) -> float | None:
        text = self.text(key).strip()
        if text and not re.fullmatch(r"-?[0-9]{1,12}(?:\.[0-9]+)?", text):
            raise self.wrong(key, "number")
        return float(text) if text else None

    def flag(self, key: str) -> bool:
        value = self._take(key)
        if value not in (None, True, False):
            raise self.wrong(key, "true or false")
        return bool(value)

    def inner(self, key: str) -> Fields:
        value = self._take(key)
        return Fields({} if value is None else value, f"{self.place}, {key}")

    def each(self, key: str) -> list[Fields]:
        values = self._take(key)
        if not isinstance(values, list | None):
            raise self.wrong(key, "list")
        return [Fields(each, f"{self.place}, {key}[{nth}]") for nth, each in enumerate(values or ())]

    def wrong(self, key: str, wanted: str) -> BadExport:
        return bad(self.place, f"{key} is {_shown(self._values[key])}, which is no {wanted}")

    def keep_as_facts(self, issue: Issue, **keys: str) -> None:
        for name, key in keys.items():
            issue.note(name, ", ".join(self.texts(key)))

    def report_unread(self, export: Export, id: str, derived: Iterable[str] = ()) -> None:
        """`derived` names the fields that only repeat what others say."""
        self._read.update(derived)
        for key, value in self._values.items():
            if value and key not in self._read:
                export.leave_out(f"the field {key}", id)

    def _take(self, key: str) -> Any:
        self._read.add(key)
        return self._values.get(key)

    def _as_text(self, key: str, value: object) -> str:
        if type(value) not in (str, int, float):
            raise self.wrong(key, "text")
        return str(value)


def set_priority(issue: Issue, word: str) -> None:
    """A project's own word is kept as it is."""
    priority = READERS["priority"].read(word)
    if isinstance(priority, int):
        issue.priority = priority
    else:
        issue.note("priority", word)


def add_criteria(issue: Issue, caption: str, text: str) -> None:
    """A flat list becomes the checklist. Anything else stays text."""
    items = [_CRITERION.fullmatch(line.rstrip()) for line in text.splitlines() if line.strip()]
    if all(items):
        issue.criteria += [Criterion(item[2], item[1] in ("x", "X")) for item in items if item]
    else:
        issue.add_text(caption, text)


def add_comment(issue: Issue, author: str, time: str, text: str) -> None:
    caption = f"Comment by {author}" if author else "Comment"
    issue.add_text(f"{caption}, {time[:10]}" if time else caption, text)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return "a list"
    return "an object" if isinstance(value, dict) else repr(value)[:60]
