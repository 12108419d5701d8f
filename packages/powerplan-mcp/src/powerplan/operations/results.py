"""What operations return."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from powerplan.newer_typing import NotRequired
from powerplan.plan.model import Plan, Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import Claim

if TYPE_CHECKING:
    from powerplan.operations.task_arguments import Selection
    from powerplan.storage.editing import Result

Row = TypeVar("Row")


class Written(TypedDict):
    """What every write returns."""

    success: bool
    path: str
    message: str
    warning: NotRequired[str]


class PlanUpdated(Written):
    iterations: int


class TasksUpdated(Written):
    version: str
    updated: int
    tasks: list[TaskRow]


def shown_rows(file: PlanFile, plan: Plan, positions: Sequence[int], row: Callable[[Task], Row]) -> list[Row]:
    """A row for each of these entries, whose indexes the caller has now seen."""
    tasks = [plan.entries[position] for position in positions]
    file.shown.saw_tasks(tasks)
    return [row(task) for task in tasks]


def name_holders(rows: list[TaskRow], claims: Mapping[str, Claim]) -> list[TaskRow]:
    """Add who holds each task. The agent in a task's text is only who changed it last."""
    for row in rows if claims else ():
        if claim := claims.get(row["id"]):
            row["holder"] = claim.agent
    return rows


def missing_changes(file: PlanFile) -> tuple[str, str] | None:
    """A message and its fix, if the last look at this copy found that changes were erased."""
    missing = file.session.missing.get(file.location)
    if not missing:
        return None
    named = "; ".join(f"{entry['operation']} ({entry['summary'][:40]})" for entry in missing[:3])
    more = "; …" if len(missing) > 3 else ""
    message = f"{len(missing)} change(s) are missing since the file was last saved whole: {named}{more}."
    return message, "Call recover to put them back, or with dismiss=true if that was meant."


def succeeded(file: PlanFile, message: str) -> Written:
    return {"success": True, "path": file.location, "message": message}


def written(file: PlanFile, result: Result[Any], message: str) -> Written:
    reply = succeeded(file, message)
    if warnings := [*result.warnings, *(missing_changes(file) or ())]:
        reply["warning"] = " ".join(warnings)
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
