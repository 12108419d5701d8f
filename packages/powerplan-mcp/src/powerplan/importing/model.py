"""What another tracker holds, in terms that all of them share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, NamedTuple

State = Literal["open", "started", "deferred", "done", "dropped"]
"""A started or deferred task is not offered. The subtasks of a started one are."""


class Criterion(NamedTuple):
    text: str
    done: bool = False


@dataclass(eq=False)
class SourceIssue:
    id: str
    title: str
    state: State = "open"
    priority: int | None = None
    minutes: float | None = None
    needs: list[str] = field(default_factory=list)
    parent: str | None = None
    labels: list[str] = field(default_factory=list)
    is_epic: bool = False
    is_for_person: bool = False
    facts: list[tuple[str, str]] = field(default_factory=list)
    """Short values for which a plan has no marker, each with its name."""
    texts: list[tuple[str, str]] = field(default_factory=list)
    """Markdown, each with its caption. The description has none."""
    criteria: list[Criterion] = field(default_factory=list)

    @property
    def is_closed(self) -> bool:
        return self.state in ("done", "dropped")

    def note(self, name: str, value: str) -> None:
        if value.strip():
            self.facts.append((name, value))

    def add_text(self, caption: str, text: str) -> None:
        if text.strip():
            self.texts.append((caption, text))

    def hold(self, reason: str) -> None:
        """The source does not offer it, for a reason that no marker can say."""
        self.note("on hold", reason)
        if not self.is_closed:
            self.state = "deferred"


@dataclass
class Export:
    tracker: str
    prefix: str
    """For an id that the plan has given to another task."""
    project: str = ""
    inherits: bool = False
    """Whether a child is held back with its parent, as in a plan."""
    waits_for_missing: bool = True
    """Whether a need that is not in the file holds a task back."""
    waits_for_dropped: bool = True
    issues: list[SourceIssue] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """What the plan does not get, with the ids or the places that have it."""
    twins: dict[str, list[str]] = field(default_factory=dict)
    """For an id that several issues have in the source, the new ids of all but the first."""
    unreadable: list[str] = field(default_factory=list)
    """Where each record is that could not be read, and why."""
    goal: str = ""
    background: str = ""
    """What a document says besides its steps."""
    _ids: set[str] = field(default_factory=set)

    def add(self, issue: SourceIssue) -> None:
        """One whose id is taken gets another. What needs that id then waits for both."""
        if issue.id in self._ids:
            twins = self.twins.setdefault(issue.id, [])
            names = (f"{issue.id}-{number}" for number in count(len(twins) + 2))
            issue.note("id in the source", issue.id)
            issue.id = next(name for name in names if name not in self._ids)
            twins.append(issue.id)
            self.leave_out("an id that another issue has, so this one has a new id", issue.id)
        self._ids.add(issue.id)
        self.issues.append(issue)

    def skip(self, problem: str) -> None:
        """A need that names no issue may now mean this record, so it holds its task back."""
        self.unreadable.append(problem)
        self.leave_out("a record that cannot be read", problem)
        self.waits_for_missing = True

    def leave_out(self, what: str, where: str) -> None:
        self.left_out.setdefault(what, []).append(where)

    def copy(self) -> Export:
        """One whose ids, states, links and facts can be changed."""
        issues = [replace(issue, facts=list(issue.facts)) for issue in self.issues]
        return replace(self, issues=issues, left_out={what: list(ids) for what, ids in self.left_out.items()})


def by_parent(issues: Iterable[SourceIssue]) -> dict[str | None, list[SourceIssue]]:
    children: dict[str | None, list[SourceIssue]] = {}
    for issue in issues:
        children.setdefault(issue.parent, []).append(issue)
    return children
