"""How tasks and iterations appear in results."""

from __future__ import annotations

from typing import TypedDict, cast

from powerplan.markdown.markers import NO_MARKERS
from powerplan.model import Plan, Section, Task


class _TaskBasics(TypedDict):
    index: int
    id: str
    text: str
    done: bool


class TaskRow(_TaskBasics, total=False):
    """Markers appear only where the task has them."""

    version: str | None
    iteration_title: str | None
    parent: str
    mark: str
    needs: list[str]
    excludes: list[str]
    value: int
    cost: int
    chance: float
    status: str
    notes: list[str]
    state: str
    reason: str
    holder: str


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


def task_row(task: Task, section: Section | None = None, *, placed: bool = False) -> TaskRow:
    """The index counts within `section`, by default the task's own. `placed` adds that section's version."""
    section = section or task.section
    item = task.item
    row: TaskRow = {
        "index": task.position - section.first + 1,
        "id": task.id,
        "text": item.words,
        "done": item.mark in ("x", "X"),
    }
    if placed:
        row["version"] = section.id
    if task.parent:
        row["parent"] = task.parent.id
    if item.mark and item.mark not in " xX":
        row["mark"] = item.mark
    if item.markers is not NO_MARKERS:
        markers = item.markers.given()
        markers.pop("id", None)
        if markers.pop("agent", None):
            row["text"] = task.text
        row.update(cast("TaskRow", markers))
    return row


def task_rows(plan: Plan, section: Section) -> list[TaskRow]:
    return [task_row(task, section) for task in plan.tasks_in(section)]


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
