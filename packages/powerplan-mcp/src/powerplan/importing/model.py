"""What another tracker holds, in terms that all of them share."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

State = Literal["open", "started", "deferred", "done", "dropped"]
"""A started or deferred task is not offered. The subtasks of a started one are."""


class Criterion(NamedTuple):
    text: str
    done: bool = False


@dataclass(eq=False)
class Issue:
    id: str
    title: str
    state: State = "open"
    priority: int | None = None
    minutes: float | None = None
    needs: list[str] = field(default_factory=list)
    parent: str | None = None
    labels: list[str] = field(default_factory=list)
    is_epic: bool = False
    is_own_work: bool = False
    """The source offers it beside its children, and its type says that it is no epic."""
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
    issues: list[Issue] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """What the plan does not get, with the ids or the places that have it."""

    def leave_out(self, what: str, where: str) -> None:
        self.left_out.setdefault(what, []).append(where)

    def copy(self) -> Export:
        """One whose ids, states, links and facts can be changed."""
        issues = [replace(issue, facts=list(issue.facts)) for issue in self.issues]
        return replace(self, issues=issues, left_out={what: list(ids) for what, ids in self.left_out.items()})
