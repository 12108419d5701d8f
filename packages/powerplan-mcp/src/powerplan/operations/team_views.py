"""What the team adds to a view of the plan: open questions, and work that is not merged."""

from __future__ import annotations

from contextlib import suppress

from planwork_core.errors import PlanworkError
from powerplan.plan.model import Plan
from powerplan.storage.plan_file import PlanFile

_MOST_QUESTIONS = 5


def team_lines(file: PlanFile, plan: Plan) -> list[str]:
    with suppress(PlanworkError, OSError):
        if b"- asked (" in plan.data or _has_open_business(file):
            return _surveyed(file)
    return []


def _has_open_business(file: PlanFile) -> bool:
    """Most of the time there is none, and then git need not be asked."""
    folder = file.state()
    if not folder.check_format():
        return False
    entries = file.reconciled().ledger.entries.values()
    outcomes = (each.outcome for each in entries if each.kind == "finished" and not each.is_on_trunk)
    return any(each.question for each in entries) or any(each and not each.on_trunk for each in outcomes)


def _surveyed(file: PlanFile) -> list[str]:
    from powerplan.team.readiness import Readiness
    from powerplan.team.waiting import question_rows

    readiness = Readiness.of(file)
    rows = question_rows(readiness)
    lines = [
        f"Question on {row['id']}, holding up {row['blocks']} more: {row['question'][:300]}"
        for row in rows[:_MOST_QUESTIONS]
    ]
    if len(rows) > _MOST_QUESTIONS:
        lines.append(f"{len(rows) - _MOST_QUESTIONS} more questions: find_task(state=asked).")
    if unmerged := readiness.unmerged():
        lines.append(
            f"Finished but not merged: {len(unmerged)} ({', '.join(task.id for task in unmerged[:10])})"
        )
    return lines
