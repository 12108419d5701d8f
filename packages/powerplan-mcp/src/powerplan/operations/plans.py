"""All the plans of a project at once."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from planwork_core.errors import PlanworkError, as_refusal
from powerplan.errors import PlanNotFound
from powerplan.newer_typing import NotRequired
from powerplan.operations.check import Checked, check_plan
from powerplan.plan.issue import issue
from powerplan.storage.choosing import FoundPlan, candidates
from powerplan.storage.files import real_path
from powerplan.storage.places import all_plans, shown_from
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session

Place = str | os.PathLike[str]


class PlanRow(TypedDict):
    path: str
    """From the top of the project."""
    title: str | None
    done: int
    total: int
    current: str | None
    has_open_work: bool
    error: NotRequired[str]


class PlanList(TypedDict):
    root: str
    count: int
    plans: list[PlanRow]


class AllChecked(TypedDict):
    ok: bool
    issue_count: int
    plans: list[Checked]
    success: bool


def list_plans(folder: Place, also: Sequence[Place] = ()) -> PlanList:
    """Every plan of the project that holds `folder`, with its progress. `also` adds files by name."""
    root, found = _found(folder, also, Session())
    return {"root": str(root), "count": len(found), "plans": [_row(root, each) for each in found]}


def check_plans(folder: Place, also: Sequence[Place] = ()) -> AllChecked:
    """`check_plan` for each of those. One that cannot be read is a fault, and the rest are still checked."""
    session = Session()
    root, found = _found(folder, also, session)
    if not found:
        raise PlanNotFound(
            f"There is no plan in {root}.", "Start one with create_plan, or name it with --plan."
        )
    results = [_checked(each.path, session) for each in found]
    count = sum(each["issue_count"] for each in results)
    return {"ok": not count, "issue_count": count, "plans": results, "success": True}


def _found(folder: Place, also: Sequence[Place], session: Session) -> tuple[Path, list[FoundPlan]]:
    root, paths = all_plans(Path(folder).absolute())
    return root, candidates(dict.fromkeys((*paths, *(Path(real_path(each)) for each in also))), session)


def _row(root: Path, candidate: FoundPlan) -> PlanRow:
    plan = candidate.plan
    done, total = plan.progress if plan else (0, 0)
    row: PlanRow = {
        "path": shown_from(root, candidate.path),
        "title": plan.title if plan else None,
        "done": done,
        "total": total,
        "current": plan.current.version if plan and plan.current else None,
        "has_open_work": candidate.has_open_work,
    }
    if candidate.problem:
        row["error"] = candidate.problem
    return row


def _checked(path: Path, session: Session) -> Checked:
    try:
        return check_plan(PlanFile(path, None, session))
    except (PlanworkError, OSError) as error:
        refusal = as_refusal(error)
    return {
        "ok": False,
        "issue_count": 1,
        "issues": [issue("unreadable", 1, refusal.message, refusal.hint)],
        "iteration_count": 0,
        "current": None,
        "task_progress": {"done": 0, "total": 0},
        "path": str(path),
        "success": True,
    }
