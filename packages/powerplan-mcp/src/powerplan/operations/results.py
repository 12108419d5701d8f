"""What operations return."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict, TypeVar

from powerplan.operations.task_arguments import Selection
from powerplan.plan.model import Plan, Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.plan_file import PlanFile, Result

Row = TypeVar("Row")


class _WrittenBasics(TypedDict):
    success: bool
    path: str
    message: str


class Written(_WrittenBasics, total=False):
    """What every write returns."""

    warning: str


class PlanUpdated(Written):
    iterations: int


class TasksUpdated(Written):
    version: str
    updated: int
    tasks: list[TaskRow]


def listed(file: PlanFile, plan: Plan, positions: Sequence[int], row: Callable[[Task], Row]) -> list[Row]:
    """A row for each of these entries, whose indexes the caller has now seen."""
    tasks = [plan.entries.at(position) for position in positions]
    file.session.shown.saw_tasks(file.location, tasks)
    return [row(task) for task in tasks]


def written(file: PlanFile, result: Result[Any], message: str) -> Written:
    reply: Written = {"success": True, "path": file.location, "message": message}
    if result.warning:
        reply["warning"] = result.warning
    return reply


def plan_updated(file: PlanFile, result: Result[Any], message: str = "plan updated") -> PlanUpdated:
    return {**written(file, result, message), "iterations": len(result.outcome.after.iterations)}


def tasks_updated(file: PlanFile, result: Result[Selection], verb: str) -> TasksUpdated:
    """Rows follow the request's order, and carry the index from before the change."""
    selection = result.value
    rows = [task_row(result.outcome.now(task)) for task in selection.tasks]
    for row, task in zip(rows, selection.tasks, strict=True):
        row["index"] = selection.index_of(task)
    return {
        **written(file, result, f"{verb} {len(rows)} task(s)"),
        "version": selection.version or selection.tasks[0].section.id,
        "updated": len(rows),
        "tasks": rows,
    }
