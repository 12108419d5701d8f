"""Operations that only read."""

from typing import Annotated, Literal, TypedDict

from planwork_core.errors import InvalidArgument
from planwork_core.paging import page_of
from powerplan.operations import views
from powerplan.operations.results import listed
from powerplan.plan.issue import Issue
from powerplan.plan.issues import find_issues
from powerplan.plan.lookup import containing, find_section, folded
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.rows import IterationRow, Progress, TaskRow, iteration_row, task_row, task_rows
from powerplan.storage.plan_file import PlanFile
from powerplan.team.waiting import NO_ITERATION

Version = Annotated[str, "A version, or a heading's title or its start"]


class CurrentIteration(TypedDict, total=False):
    current: IterationRow | None
    error: str


class IterationList(TypedDict):
    filter: str
    count: int
    iterations: list[IterationRow]


class Matches(TypedDict):
    query: str
    count: int
    matches: list[TaskRow]
    backlog: list[TaskRow]
    """Backlog items without a box."""
    total: int
    """The rows of the longer list, on all pages."""


class BacklogSection(TypedDict):
    title: str
    items: list[str]


class Backlog(TypedDict):
    sections: list[BacklogSection]
    items: list[str]
    count: int
    tasks: list[TaskRow]


class Checked(TypedDict):
    ok: bool
    issue_count: int
    issues: list[Issue]
    iteration_count: int
    current: str | None
    task_progress: Progress
    path: str
    success: bool


def show_miniplan(
    plan: PlanFile,
    version: Annotated[str | None, "Default: current"] = None,
    before: Annotated[int, "Earlier headings, default 1"] = 1,
    after: Annotated[int, "Later headings, default 1"] = 1,
) -> str:
    """One iteration as it is in the file, between its neighbours' headings. Start here."""
    if before < 0 or after < 0:
        raise InvalidArgument("before and after count headings, from 0.", "Pass 0 to leave them out.")
    content = plan.read()
    target = find_section(content, version) if version and version.strip() else content.current
    if target is None:
        return NO_ITERATION + "\n"
    plan.session.shown.saw_section(plan.location, content, target)
    claims = plan.claims_on(content) if plan.agent else {}
    own = {id: claim for id, claim in claims.items() if claim.agent == plan.agent}
    return views.miniplan(content, target, before, after) + views.holders(content, own)


def show_current_iteration(plan: PlanFile) -> str:
    """The current iteration as a checklist to show the user."""
    content = plan.read()
    if content.current is None:
        return NO_ITERATION + "\n"
    plan.session.shown.saw_section(plan.location, content, content.current)
    return views.iteration_view(content, content.current) + views.holders(content, plan.claims_on(content))


def show_plan(plan: PlanFile) -> str:
    """A few lines of overall progress."""
    return views.overview(plan.read(), plan.location, plan.path.name)


def get_current_iteration(plan: PlanFile) -> CurrentIteration:
    """The current iteration's goal, progress and tasks, with their ids."""
    content = plan.read()
    if content.current is None:
        return {"current": None, "error": NO_ITERATION}
    row = _with_tasks(plan, content, content.current)
    row["is_current"] = True
    return {"current": row}


def get_iteration(plan: PlanFile, version: Version) -> IterationRow:
    """One iteration's goal, progress and tasks, with their ids."""
    content = plan.read()
    return _with_tasks(plan, content, find_section(content, version))


def list_iterations(plan: PlanFile, filter: Literal["open", "complete", "all"] = "all") -> IterationList:
    """Iterations with their progress."""
    if filter not in ("open", "complete", "all"):
        raise InvalidArgument(f"filter is {filter!r}.", "Pass open, complete or all.")
    unwanted = {"open": True, "complete": False}.get(filter)
    rows = [row.copy() for row in plan.read().derived(_iteration_rows) if row["is_complete"] is not unwanted]
    return {"filter": filter, "count": len(rows), "iterations": rows}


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


def get_backlog(plan: PlanFile) -> Backlog:
    """Backlog items. Their ids work in update_task, remove_task and move_task."""
    content = plan.read()
    backlog: Backlog = {"sections": [], "items": [], "count": 0, "tasks": []}
    for section in content.backlogs:
        plan.session.shown.saw_section(plan.location, content, section)
        tasks = content.tasks_in(section)
        items = [task.text for task in tasks if not task.parent]
        backlog["sections"].append({"title": section.heading.text, "items": items})
        backlog["items"] += items
        backlog["tasks"] += [task_row(task, placed=len(content.backlogs) > 1) for task in tasks]
    backlog["count"] = len(backlog["items"])
    return backlog


def check_plan(plan: PlanFile) -> Checked:
    """Find faults, such as duplicate versions, unknown ids and cycles, each with its line and fix."""
    content = plan.read()
    issues = [issue.copy() for issue in content.derived(find_issues)]
    done, total = content.progress
    return {
        "ok": not issues,
        "issue_count": len(issues),
        "issues": issues,
        "iteration_count": len(content.iterations),
        "current": content.current.version if content.current else None,
        "task_progress": {"done": done, "total": total},
        "path": plan.location,
        "success": True,
    }


def _with_tasks(file: PlanFile, plan: Plan, section: Section) -> IterationRow:
    file.session.shown.saw_section(file.location, plan, section)
    row = iteration_row(plan, section)
    row["progress"] = {"done": section.done, "total": section.total}
    row["tasks"] = task_rows(plan, section)
    return row


def _iteration_rows(plan: Plan) -> list[IterationRow]:
    rows = [iteration_row(plan, section) for section in plan.iterations]
    for row, section in zip(rows, plan.iterations, strict=True):
        row["done"], row["total"] = section.done, section.total
    return rows


def _match_row(task: Task) -> TaskRow:
    row = task_row(task, placed=True)
    row["iteration_title"] = task.section.heading.title
    return row
