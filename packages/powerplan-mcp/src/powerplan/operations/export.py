"""The plan as data for other programs."""

from functools import partial
from typing import Annotated, Any

from planwork_core.errors import InvalidArgument
from planwork_core.paging import page_of
from powerplan.operations import text_arguments
from powerplan.operations.results import listed
from powerplan.plan.lookup import find_scope
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.files import files_of
from powerplan.plan.order.listing import edges_of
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
    content = plan.read()
    scope, items = find_scope(content, version or "all"), content.entries.items
    positions = [position for position in range(scope.first, scope.stop) if items[position].mark]
    return {
        "tasks": listed(plan, content, page_of(positions, offset, limit), partial(_exported, content)),
        "total": len(positions),
    }


def _exported(plan: Plan, task: Task) -> dict[str, Any]:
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
    if edges := edges_of(plan, task):
        row["edges"] = [
            {key: value for key, value in zip(edge._fields[1:], edge[1:], strict=True) if value}
            for edge in edges
        ]
    if files := files_of(plan, task):
        row["files"] = list(files)
    return row
