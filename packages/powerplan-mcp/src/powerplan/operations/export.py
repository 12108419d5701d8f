"""The plan as data for other programs."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from planwork_core.errors import InvalidArgument
from planwork_core.paging import page_of
from powerplan.errors import NotFound
from powerplan.operations import text_arguments
from powerplan.operations.results import shown_rows
from powerplan.plan.archive import archive_of
from powerplan.plan.lookup import find_scope, folded
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.files import files_of
from powerplan.plan.order.listing import edges_of
from powerplan.plan.order.solved import Order, whole_order
from powerplan.storage.plan_file import PlanFile
from powerplan.team.budget import in_exact_units, problem_of
from powerplan.team.readiness import Readiness


def export(
    plan: PlanFile,
    version: Annotated[str | None, "Default: all, or current for a request"] = None,
    request: Annotated[bool, "Give the open work as an agent-task-planner request"] = False,
    budget: Annotated[str | None, "The request's budget"] = None,
    offset: int = 0,
    limit: int | None = None,
) -> dict[str, Any]:
    """Every task with its id, line, iteration, markers, edges and files."""
    if request != (budget is not None):
        raise InvalidArgument("request and budget go together.", "Pass both, or neither.")
    if budget is not None:
        readiness = Readiness.of(plan)
        problem, amount, _ = in_exact_units(
            problem_of(readiness, readiness.scope(version)), text_arguments.budget(budget)
        )
        return {**problem, "budget": amount}
    content, _ = plan.check_in()
    positions, archived = _in_scope(content, version or "all")
    page = page_of(range(len(positions) + len(archived)), offset, limit)
    own = [positions[nth] for nth in page if nth < len(positions)]
    rows = shown_rows(plan, content, own, partial(_exported, content, whole_order(content)))
    later = [archived[nth - len(positions)] for nth in page[len(own) :]]
    if later and (archive := archive_of(content)):
        order = whole_order(archive.content)
        rows += ({**_exported(archive.content, order, task), "archive": archive.name} for task in later)
    return {"tasks": rows, "total": len(positions) + len(archived)}


def _in_scope(plan: Plan, version: str) -> tuple[list[int], list[Task]]:
    """The positions of its own tasks, and those of its archive."""
    archive = archive_of(plan)
    archive = archive if archive and not archive.problem else None
    try:
        scope = find_scope(plan, version)
    except NotFound:
        if archive and (found := _in_archive(archive.content, version)):
            return [], found
        raise
    positions = [task.position for task in plan.tasks_in(scope) if task.mark]
    return positions, archive.tasks_beside(plan) if archive and folded(version) == "all" else []


def _in_archive(content: Plan, version: str) -> list[Task]:
    with suppress(NotFound):
        return [task for task in content.tasks_in(find_scope(content, version)) if task.mark]
    return []


def _exported(plan: Plan, order: Order, task: Task) -> dict[str, Any]:
    row: dict[str, Any] = {
        "id": task.id,
        "line": task.line,
        "index": task.index,
        "text": task.text,
        "done": task.done,
        "mark": task.mark,
        "iteration": task.section.id if task.section.is_iteration else None,
        "parent": task.parent.id if task.parent else None,
        "markers": task.markers.given(),
    }
    if edges := edges_of(plan, order, task):
        row["edges"] = [
            {key: value for key, value in zip(edge._fields[1:], edge[1:], strict=True) if value}
            for edge in edges
        ]
    if files := files_of(plan, task):
        row["files"] = list(files)
    return row
