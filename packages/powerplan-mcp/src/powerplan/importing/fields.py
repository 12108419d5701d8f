"""The values of one record in a tracker's file. One of the wrong type counts as missing, and is reported."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from planwork_core.errors import PlanworkError
from powerplan.importing.model import Criterion, Export, SourceIssue
from powerplan.markdown.marker_values import READERS

_CRITERION = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)]) +(?:\[([ xX])\] +)?(?:#[0-9]+ +)?(\S.*)")
_DECIDING = (
    *("status", "state", "stateReason", "closed", "passes", "defer_until", "labels", "issue_type", "title"),
    *("dependencies", "dependsOn", "depends_on", "blockedBy", "parent", "parent_task_id"),
)
"""Without one of these, nobody can tell whether a task is ready."""


class BadExport(PlanworkError):
    """The source of an import is not what a known tracker writes, or is past a limit."""


def bad(place: str, problem: str, hint: str = "Correct it, or export it again.") -> BadExport:
    return BadExport(f"{place}: {problem}.", f"Nothing was written. {hint}")


class Fields:
    def __init__(self, values: object, place: str) -> None:
        self._values: dict[str, Any] = values if isinstance(values, dict) else {}
        self._read: set[str] = set()
        self.place = place
        self._faults: dict[str, str] = {}
        """For each key whose value is of the wrong type, what is wrong."""
        self._inner: list[tuple[str, Fields]] = []
        if not isinstance(values, dict):
            self._faults[""] = f"{_shown(values)} is no object with fields"

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def text(self, key: str) -> str:
        value = self._take(key)
        return "" if value is None else self._as_text(key, value)

    def word(self, key: str) -> str:
        return self.text(key).strip().lower()

    def required(self, key: str) -> str:
        text = self.text(key).strip()
        if not text:
            self._faults.setdefault(key, f"it has no {key}")
        return text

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
            self.wrong(key, "number")
            return None
        return float(text) if text else None

    def flag(self, key: str) -> bool:
        value = self._take(key)
        if value not in (None, True, False):
            self.wrong(key, "true or false")
        return bool(value == 1)

    def inner(self, key: str) -> Fields:
        value = self._take(key)
        inner = Fields({} if value is None else value, f"{self.place}, {key}")
        self._inner.append((key, inner))
        return inner

    def each(self, key: str) -> list[Fields]:
        values = self._take(key)
        if not isinstance(values, list):
            if values:
                self.wrong(key, "list")
            return []
        records = [Fields(each, f"{self.place}, {key}[{nth}]") for nth, each in enumerate(values)]
        self._inner += [(key, each) for each in records]
        return records

    def wrong(self, key: str, wanted: str) -> None:
        self._faults[key] = f"{key} is {_shown(self._values[key])}, which is no {wanted}"

    def problem(self, lack: str) -> str:
        """Why the whole record cannot be taken, with its place."""
        return f"{self.place}: {self._faults.get('', lack)}"

    def faults(self) -> Iterator[tuple[str, str]]:
        """Each with the key that it lies under, and with its place."""
        yield from ((key, f"{self.place}: {fault}") for key, fault in self._faults.items())
        yield from ((key, fault) for key, inner in self._inner for _, fault in inner.faults())

    def keep_as_facts(self, issue: SourceIssue, **keys: str) -> None:
        for name, key in keys.items():
            issue.note(name, ", ".join(self.texts(key)))

    def add_to(self, export: Export, issue: SourceIssue, derived: Iterable[str] = ()) -> None:
        """Add the issue that was made of this record, once all its fields have been read."""
        export.add(issue)
        self.report(export, issue, derived)

    def report(self, export: Export, issue: SourceIssue, derived: Iterable[str] = ()) -> None:
        self.report_unread(export, issue.id, derived)
        for key, fault in self.faults():
            export.leave_out("a field that cannot be read", fault)
            if key in _DECIDING:
                issue.hold(f"its field {key} could not be read")

    def report_unread(self, export: Export, name: str, derived: Iterable[str] = ()) -> None:
        """`derived` names the fields that only repeat what others say."""
        self._read.update(derived)
        for key, value in self._values.items():
            if value and key not in self._read:
                export.leave_out(f"the field {key}", name)

    def _take(self, key: str) -> Any:
        self._read.add(key)
        return self._values.get(key)

    def _as_text(self, key: str, value: object) -> str:
        if type(value) not in (str, int, float):
            self.wrong(key, "text")
            return ""
        return str(value)


def set_priority(issue: SourceIssue, word: str) -> None:
    """A project's own word is kept as it is."""
    priority = READERS["priority"].read(word)
    if isinstance(priority, int):
        issue.priority = priority
    else:
        issue.note("priority", word)


def add_criteria(issue: SourceIssue, caption: str, text: str) -> None:
    """A flat list becomes the checklist. Anything else stays text."""
    items = [_CRITERION.fullmatch(line.rstrip()) for line in text.splitlines() if line.strip()]
    if all(items):
        issue.criteria += [Criterion(item[2], item[1] in ("x", "X")) for item in items if item]
    else:
        issue.add_text(caption, text)


def add_comment(issue: SourceIssue, author: str, time: str, text: str) -> None:
    caption = f"Comment by {author}" if author else "Comment"
    issue.add_text(f"{caption}, {time[:10]}" if time else caption, text)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return "a list"
    return "an object" if isinstance(value, dict) else repr(value)[:60]
