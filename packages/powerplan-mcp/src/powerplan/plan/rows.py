"""How tasks and iterations appear in results."""

from __future__ import annotations

from typing import TypedDict, cast

from powerplan.markdown.markers import NO_MARKERS
from powerplan.plan.model import Plan, Section, Task


class _TaskBasics(TypedDict):
    index: int
    id: str
    text: str
    done: bool


class TaskRow(_TaskBasics, total=False):
    """A task as replies give it. It has only the markers that are set, `for` among them."""

    version: str | None
    iteration_title: str | None
    parent: str
    mark: str
    needs: list[str]
    excludes: list[str]
    value: float
    cost: float
    priority: str
    tags: list[str]
    files: list[str]
    chance: float
    status: str
    notes: list[str]
    state: str
    reason: str
    holder: str
    lapsed: str
    """Who had it last and let the claim lapse, where, and which files they changed."""


class Progress(TypedDict):
    done: int
    total: int


class _IterationBasics(TypedDict):
    version: str
    title: str
    goal: str | None
    status: str | None
    is_complete: bool


class IterationRow(_IterationBasics, total=False):
    id: str
    """Only where several iterations have its version."""
    done: int
    total: int
    progress: Progress
    tasks: list[TaskRow]
    is_current: bool
    archive: str
    """The file that it has been moved to."""


def task_row(task: Task, *, placed: bool = False) -> TaskRow:
    """The row for a task. `placed` adds the version in which its index counts."""
    item = task.item
    row: TaskRow = {"index": task.index, "id": task.id, "text": task.text, "done": task.done}
    if placed:
        row["version"] = task.section.id
    if task.parent:
        row["parent"] = task.parent.id
    if item.mark and item.mark not in " xX":
        row["mark"] = item.mark
    if item.markers is not NO_MARKERS:
        given = item.markers.given().items()
        row.update(cast("TaskRow", {key: value for key, value in given if key not in ("id", "agent")}))
    return row


def task_rows(plan: Plan, section: Section) -> list[TaskRow]:
    rows = [task_row(task) for task in plan.tasks_in(section)]
    for index, row in enumerate(rows, 1):
        row["index"] = index
    return rows


def iteration_row(plan: Plan, section: Section) -> IterationRow:
    heading = section.heading
    row: IterationRow = {
        "version": section.version,
        "title": heading.title,
        "goal": plan.goal(section),
        "status": heading.status,
        "is_complete": section.is_complete,
    }
    if section.id != row["version"]:
        row["id"] = section.id
    return row
