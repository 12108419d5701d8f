"""Operations that only read."""

from contextlib import suppress
from typing import Annotated, Literal, TypedDict

from planwork_core.errors import InvalidArgument
from powerplan.errors import NotFound, UnreadablePlan
from powerplan.operations import views
from powerplan.operations.results import name_holders
from powerplan.plan.archive import archive_of
from powerplan.plan.archive_format import without_comments
from powerplan.plan.lookup import NO_ITERATION, find_section
from powerplan.plan.model import Plan, Section
from powerplan.plan.rows import IterationRow, TaskRow, iteration_row, task_row, task_rows
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import Claim

Version = Annotated[str, "A version, or a heading's title or its start"]


class CurrentIteration(TypedDict, total=False):
    current: IterationRow | None
    error: str


class IterationList(TypedDict):
    filter: str
    count: int
    iterations: list[IterationRow]


class BacklogSection(TypedDict):
    title: str
    items: list[str]


class Backlog(TypedDict):
    sections: list[BacklogSection]
    items: list[str]
    count: int
    tasks: list[TaskRow]


def show_miniplan(
    plan: PlanFile,
    version: Annotated[str | None, "Default: current"] = None,
    before: Annotated[int, "Headings, default 1"] = 1,
    after: int = 1,
) -> str:
    """One iteration as it is in the file, between its neighbours' headings. Start here."""
    if before < 0 or after < 0:
        raise InvalidArgument("before and after count headings, from 0.", "Pass 0 to leave them out.")
    content, claims = plan.check_in()
    holder, target = _find(content, version) if version and version.strip() else (content, content.current)
    if target is None:
        return NO_ITERATION + "\n"
    archive = archive_of(content)
    if archive and holder is not content:
        return f"From {archive.name}:\n{without_comments(holder.text_between(target.start, target.end))}"
    plan.shown.saw_section(content, target)
    return views.miniplan(content, target, before, after) + views.holders(content, claims, target)


def show_current_iteration(plan: PlanFile) -> str:
    """The current iteration as a checklist to show the user."""
    content, claims = plan.check_in()
    if content.current is None:
        return NO_ITERATION + "\n"
    plan.shown.saw_section(content, content.current)
    holders = views.holders(content, claims, content.current)
    return views.iteration_view(content, content.current) + holders


def get_current_iteration(plan: PlanFile) -> CurrentIteration:
    """The current iteration's goal, progress and tasks, with their ids."""
    content, claims = plan.check_in()
    if content.current is None:
        return {"current": None, "error": NO_ITERATION}
    row = _with_tasks(plan, content, content.current, claims)
    row["is_current"] = True
    return {"current": row}


def get_iteration(plan: PlanFile, version: Version = "current") -> IterationRow:
    """One iteration's goal, progress and tasks, with their ids."""
    content, claims = plan.check_in()
    holder, section = _find(content, version)
    archive = archive_of(content)
    if archive and holder is not content:
        row = _iteration(holder, section)
        row["archive"] = archive.name
        return row
    return _with_tasks(plan, content, section, claims)


def list_iterations(plan: PlanFile, filter: Literal["open", "complete", "all"] = "all") -> IterationList:
    """Iterations with their progress."""
    if filter not in ("open", "complete", "all"):
        raise InvalidArgument(f"filter is {filter!r}.", "Pass open, complete or all.")
    unwanted = {"open": True, "complete": False}.get(filter)
    content, _ = plan.check_in()
    rows = [row.copy() for row in content.derived(_iteration_rows) if row["is_complete"] is not unwanted]
    return {"filter": filter, "count": len(rows), "iterations": rows}


def get_backlog(plan: PlanFile) -> Backlog:
    """Backlog items. Their ids work in update_task, remove_task and move_task."""
    content, _ = plan.check_in()
    backlog: Backlog = {"sections": [], "items": [], "count": 0, "tasks": []}
    for section in content.backlogs:
        plan.shown.saw_section(content, section)
        tasks = content.tasks_in(section)
        items = [task.text for task in tasks if not task.parent]
        backlog["sections"].append({"title": section.heading.text, "items": items})
        backlog["items"] += items
        backlog["tasks"] += [task_row(task, placed=len(content.backlogs) > 1) for task in tasks]
    backlog["count"] = len(backlog["items"])
    return backlog


def _find(plan: Plan, version: str) -> tuple[Plan, Section]:
    """In the plan, else in its archive."""
    try:
        return plan, find_section(plan, version)
    except NotFound:
        with suppress(NotFound, UnreadablePlan):
            if archive := archive_of(plan):
                return archive.content, find_section(archive.content, version)
        raise


def _with_tasks(file: PlanFile, plan: Plan, section: Section, claims: dict[str, Claim]) -> IterationRow:
    file.shown.saw_section(plan, section)
    row = _iteration(plan, section)
    name_holders(row["tasks"], claims)
    return row


def _iteration(plan: Plan, section: Section) -> IterationRow:
    row = iteration_row(plan, section)
    row["progress"] = {"done": section.done, "total": section.total}
    row["tasks"] = task_rows(plan, section)
    return row


def _iteration_rows(plan: Plan) -> list[IterationRow]:
    rows = [iteration_row(plan, section) for section in plan.iterations]
    for row, section in zip(rows, plan.iterations, strict=True):
        row["done"], row["total"] = section.done, section.total
    return rows
