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
    """Every write gives `success`, `path` and `message`, and of the rest those that apply to it."""

    version: str
    iterations: int
    added: int
    updated: int
    tasks: list[TaskRow]
    task: TaskRow | None
    backlog: list[TaskRow]
    created: bool
    title: str
    backup: str
    warning: str


def listed(file: PlanFile, plan: Plan, positions: Sequence[int], row: Callable[[Task], Row]) -> list[Row]:
    """A row for each of these entries, whose indexes the caller has now seen."""
    tasks = [plan.entries.at(position) for position in positions]
    file.session.saw_tasks(file.location, tasks)
    return [row(task) for task in tasks]


def written(file: PlanFile, result: Result[Any], message: str) -> Written:
    reply: Written = {"success": True, "path": file.location, "message": message}
    if result.warning:
        reply["warning"] = result.warning
    return reply


def plan_updated(file: PlanFile, result: Result[Any]) -> Written:
    reply = written(file, result, "plan updated")
    reply["iterations"] = len(result.outcome.after.iterations)
    return reply


def tasks_updated(file: PlanFile, result: Result[Selection], verb: str) -> Written:
    """Rows follow the request's order, and carry the index from before the change."""
    selection = result.value
    reply = written(file, result, f"{verb} {len(selection.tasks)} task(s)")
    reply["version"] = selection.version or selection.tasks[0].section.id
    reply["updated"] = len(selection.tasks)
    reply["tasks"] = [task_row(result.outcome.now(task)) for task in selection.tasks]
    for row, task in zip(reply["tasks"], selection.tasks, strict=True):
        row["index"] = selection.index_of(task)
    return reply
