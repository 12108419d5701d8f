"""Searching a plan's tasks."""

from typing import TypedDict

from planwork_core.errors import InvalidArgument
from planwork_core.paging import page_of
from powerplan.operations.results import listed
from powerplan.plan.lookup import containing, folded
from powerplan.plan.model import Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.plan_file import PlanFile


class Matches(TypedDict):
    query: str
    count: int
    matches: list[TaskRow]
    backlog: list[TaskRow]
    """Backlog items without a box."""
    total: int
    """The rows of the longer list, on all pages."""


def find_task(plan: PlanFile, text: str, offset: int = 0, limit: int | None = None) -> Matches:
    """Tasks and backlog items that contain this text, in any case, or have it as their id."""
    wanted = folded(text)
    if not wanted:
        raise InvalidArgument("text is blank.", "Pass a word or an id to look for.")
    content = plan.read()
    found = containing(content, wanted, content.whole())
    if (named := content.by_id.get(text.strip())) and named.position not in found:
        found.insert(0, named.position)
    items = content.entries.items
    tasks = [at for at in found if items[at].mark]
    plain = [at for at in found if not items[at].mark]
    return {
        "query": text,
        "count": len(tasks),
        "matches": listed(plan, content, page_of(tasks, offset, limit), _match_row),
        "backlog": listed(plan, content, page_of(plain, offset, limit), _match_row),
        "total": max(len(tasks), len(plain)),
    }


def _match_row(task: Task) -> TaskRow:
    row = task_row(task, placed=True)
    row["iteration_title"] = task.section.heading.title
    return row
