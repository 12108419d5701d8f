"""Giving each issue its id in the plan, and telling which are there from an earlier import."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import count

from powerplan.importing.model import Export, SourceIssue
from powerplan.importing.wording import TITLE_GUARD
from powerplan.markdown.ids import made_up_id
from powerplan.plan.archive import archive_of
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.outline import IMPORTED

_LONGEST_ID = 64


def heading_of(export: Export) -> str:
    return f"{IMPORTED}{export.tracker} {export.project}".rstrip()


def is_under(title: str, heading: str) -> bool:
    return title.partition(" (")[0] == heading


class Naming:
    """Gives each issue its id.

    A task is that issue if it has the id, and its title or its tracker's heading.
    """

    def __init__(self, plan: Plan, export: Export) -> None:
        self._plan = plan
        self._export = export
        self._heading = heading_of(export)
        self.present: dict[str, Task] = {}
        """By their ids in the plan, as all that follows."""
        self.earlier: dict[str, SourceIssue] = {}
        """Imported tasks that the export links to, and no longer has."""
        self.renamed: dict[str, str] = {}
        """From the source's id."""

    def apply(self) -> None:
        issues = self._export.issues
        own = {issue.id for issue in issues}
        ids: dict[str, str] = {}
        taken: set[str] = set()
        for issue in issues:
            id = ids[issue.id] = self._id_for(issue, lambda id: id in own or id in taken)
            taken.add(id)
        for issue in issues:
            if ids[issue.id] != issue.id:
                self.renamed[issue.id] = ids[issue.id]
            issue.id = ids[issue.id]
            issue.needs = [ids.get(need) or self._outside(need) for need in issue.needs]
            issue.parent = issue.parent and (ids.get(issue.parent) or self._outside(issue.parent))
            if task := self._find(issue.id):
                self.present[issue.id] = task
                if task.done != (issue.state == "done") or not _has_title(task, issue):
                    self._export.leave_out("a title or a state that differs from the plan's task", issue.id)

    @property
    def ids_in_plan(self) -> set[str]:
        """The ids of the plan and of its archive."""
        archive = archive_of(self._plan)
        return {*self._plan.ids, *(archive.content.ids if archive else ())}

    def _candidates(self, id: str) -> Iterator[str]:
        word = re.sub(r"^\W|[^\w./-]", "_", id)
        if len(word) > _LONGEST_ID or word.lower() == "none":
            word = f"{word[:40]}-{made_up_id('', id)}"
        yield word
        stem = f"{self._export.prefix}-{word}"[: _LONGEST_ID - 8]
        yield stem
        yield from (f"{stem}-{number}" for number in range(2, 10))
        yield from (f"{stem}-{made_up_id('', id, twin)}" for twin in count())

    def _id_for(self, issue: SourceIssue, is_spoken_for: Callable[[str], bool]) -> str:
        """The one that it was given before, even if what forced that has gone; else the first free one."""
        free: list[str] = []
        for id in self._candidates(issue.id):
            task = self._find(id)
            if id != issue.id and is_spoken_for(id):
                continue
            if task is None:
                free.append(id)
            elif task.markers.id == id and (self._is_imported(task) or _has_title(task, issue)):
                return id
            if len(free) > 1:
                break
        return free[0]

    def _find(self, id: str) -> Task | None:
        archive = archive_of(self._plan)
        return self._plan.by_id.get(id) or (archive.content.by_id.get(id) if archive else None)

    def _is_imported(self, task: Task) -> bool:
        return is_under(task.section.title, self._heading)

    def _outside(self, name: str) -> str:
        task = self._find(name)
        if task and task.markers.id == name and self._is_imported(task):
            self.earlier[name] = SourceIssue(
                name, task.words, "done" if task.done else "dropped" if task.item.dropped else "open"
            )
        return name


def _has_title(task: Task, issue: SourceIssue) -> bool:
    """Whether a task has an issue's title, apart from the signs that keep it from being misread."""
    ours, theirs = (re.sub(r"\W", "", each.removeprefix(TITLE_GUARD)) for each in (task.words, issue.title))
    return ours == theirs
