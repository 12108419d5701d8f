"""Searching a plan's tasks."""

from collections.abc import Callable, Sequence
from typing import Literal, TypedDict, get_args

from planwork_core.errors import InvalidArgument
from planwork_core.paging import page_of
from powerplan.operations.results import name_holders, shown_rows
from powerplan.plan.archive import archive_of
from powerplan.plan.lookup import containing, folded, noting
from powerplan.plan.model import Plan, Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.plan_file import PlanFile
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import describe

State = Literal[
    "open", "ready", "claimed", "waiting", "asked", "failed", "done", "dropped", "backlog", "archived"
]
STATES = get_args(State)


class Matches(TypedDict):
    query: str
    count: int
    matches: list[TaskRow]
    backlog: list[TaskRow]
    """Backlog items without a box."""
    total: int
    """The rows of the longer list, on all pages."""


def find_task(
    plan: PlanFile,
    text: str | None = None,
    state: State | None = None,
    tag: str | None = None,
    holder: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> Matches:
    """Search tasks and backlog by words, notes or id."""
    wanted = folded(text or "")
    if not (wanted or state or tag or holder):
        raise InvalidArgument("text is blank.", "Pass a word or an id to look for; or state, tag or holder.")
    if state not in (None, *STATES):
        raise InvalidArgument(f"state is {state!r}.", f"Pass one of {', '.join(STATES)}.")
    content, claims = plan.check_in()
    if state == "archived":
        return _in_archive(content, text or "", tag, offset, limit)
    if state or holder:
        content, found, row = _by_standing(plan, wanted and text, state, holder)
    else:
        found, row = _by_text(content, wanted and text), _match_row
        if _is_archived_id(content, (text or "").strip()):
            return _in_archive(content, text or "", tag, offset, limit)
    found = _tagged(content, found, tag)
    tasks = [at for at in found if content.entries[at].mark]
    plain = [at for at in found if not content.entries[at].mark]
    return {
        "query": text or "",
        "count": len(tasks),
        "matches": name_holders(shown_rows(plan, content, page_of(tasks, offset, limit), row), claims),
        "backlog": shown_rows(plan, content, page_of(plain, offset, limit), _match_row),
        "total": max(len(tasks), len(plain)),
    }


def _is_archived_id(plan: Plan, text: str) -> bool:
    archive = archive_of(plan)
    return bool(archive and " " not in text and text not in plan.ids and text in archive.ids)


def _in_archive(plan: Plan, text: str, tag: str | None, offset: int, limit: int | None) -> Matches:
    rows, count = [], 0
    if archive := archive_of(plan):
        content = archive.content
        found = _tagged(content, _by_text(content, text.strip()), tag)
        rows, count = [_match_row(content.entries[at]) for at in page_of(found, offset, limit)], len(found)
    for row in rows:
        row["state"] = "archived"
    return {"query": text, "count": count, "matches": rows, "backlog": [], "total": count}


def _tagged(plan: Plan, found: Sequence[int], tag: str | None) -> Sequence[int]:
    if not tag:
        return found
    return [at for at in found if _plain_tag(tag) in map(_plain_tag, plan.entries[at].markers.tags)]


def _by_text(plan: Plan, text: str | None) -> Sequence[int]:
    if not text:
        return range(len(plan.ids))
    wanted = folded(text)
    found = sorted({*containing(plan, wanted, plan.whole()), *noting(plan, wanted)})
    if (named := plan.by_id.get(text.strip())) and named.position not in found:
        found.insert(0, named.position)
    return found


def _by_standing(
    file: PlanFile, text: str | None, state: str | None, holder: str | None
) -> tuple[Plan, Sequence[int], Callable[[Task], TaskRow]]:
    readiness = Readiness.of(file)
    plan = readiness.plan

    def is_wanted(task: Task) -> bool:
        standing = readiness.standing(task)
        if holder and not (standing.claim and standing.claim.agent == holder.strip()):
            return False
        if state == "open":
            return standing.state not in ("done", "dropped", "backlog")
        return state in (None, standing.state) or (state == "asked" and task.position in readiness.questions)

    def row(task: Task) -> TaskRow:
        return describe(_match_row(task), readiness.standing(task))

    return plan, [at for at in _by_text(plan, text) if is_wanted(plan.entries[at])], row


def _plain_tag(tag: str) -> str:
    return folded(tag).lstrip("#")


def _match_row(task: Task) -> TaskRow:
    row = task_row(task, placed=True)
    row["iteration_title"] = task.section.heading.title
    return row
