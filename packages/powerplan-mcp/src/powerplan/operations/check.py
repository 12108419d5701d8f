"""Checking a plan."""

from typing import TypedDict

from powerplan.operations.results import missing_changes
from powerplan.plan.issue import Issue, issue
from powerplan.plan.issues import find_issues
from powerplan.plan.model import Plan
from powerplan.plan.rows import Progress
from powerplan.storage.foreign import needs_in_cycles
from powerplan.storage.plan_file import PlanFile


class Checked(TypedDict):
    ok: bool
    issue_count: int
    issues: list[Issue]
    iteration_count: int
    current: str | None
    task_progress: Progress
    path: str
    success: bool


def check_plan(plan: PlanFile) -> Checked:
    """Find faults, such as duplicate versions, unknown ids and cycles, each with its line and fix."""
    content, _ = plan.check_in()
    issues = [each.copy() for each in content.derived(find_issues)]
    issues += _cycles_across_plans(plan, content) if content.foreign else []
    issues += [issue("missing_changes", 1, *missing)] if (missing := missing_changes(plan)) else []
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


def _cycles_across_plans(file: PlanFile, plan: Plan) -> list[Issue]:
    return [
        issue(
            "dependency_cycle",
            edge.line,
            f"{edge.task} needs {edge.target}, which waits for it in turn.",
            "Drop one of the needs.",
            ids=[edge.task, edge.target],
        )
        for edge in needs_in_cycles(file, plan)
    ]
