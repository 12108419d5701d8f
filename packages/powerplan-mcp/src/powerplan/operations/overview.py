"""The whole plan in a few lines, with what the team has left open."""

from contextlib import suppress

from planwork_core.errors import PlanworkError
from powerplan.operations.views import label, underlined
from powerplan.plan.archive import archive_of
from powerplan.storage.plan_file import PlanFile
from powerplan.team.readiness import Readiness
from powerplan.team.waiting import question_rows

_MOST_QUESTIONS = 5


def show_plan(plan: PlanFile) -> str:
    """A few lines of overall progress."""
    content, _ = plan.check_in()
    lines = [*underlined(content.title or plan.path.name, "="), f"path: {plan.location}"]
    if content.iterations or content.past:
        count, complete = len(content.iterations), sum(each.is_complete for each in content.iterations)
        done, total = content.progress
        lines.append(
            f"iterations: {count}  (complete: {complete}, open: {count - complete})  tasks: [{done}/{total}]"
        )
    if archive := archive_of(content):
        found = archive.problem or f"{archive.progress(content)[1]} of the tasks; find_task(state=archived)"
        lines.append(f"archive: {archive.name}  ({found})")
    if current := content.current:
        tag = current.status or ("complete" if current.is_complete else "open" if current.total else "")
        headline = f"  {label(current, '—')} [{current.done}/{current.total}]"
        lines += ["", "CURRENT ITERATION", f"{headline} ({tag})" if tag else headline]
        if goal := content.goal(current):
            lines.append(f"  goal: {goal}")
        lines.append("  (get_current_iteration lists its tasks)")
    if team := team_lines(plan):
        lines += ["", *team]
    lines += ["", "Note: list_iterations, get_iteration and find_task give the details as JSON."]
    return "\n".join(lines) + "\n"


def team_lines(file: PlanFile) -> list[str]:
    """The open questions, and the work that is not merged. None if the local state cannot be used."""
    lines = []
    with suppress(PlanworkError, OSError):
        readiness = Readiness.of(file)
        rows = question_rows(readiness)
        lines = [
            f"Question on {row['id']}, holding up {row['blocks']} more: {row['question'][:300]}"
            for row in rows[:_MOST_QUESTIONS]
        ]
        if len(rows) > _MOST_QUESTIONS:
            lines.append(f"{len(rows) - _MOST_QUESTIONS} more questions: find_task(state=asked).")
        if ids := [task.id for task in readiness.unmerged()]:
            lines.append(f"Finished but not merged: {len(ids)} ({', '.join(ids[:10])})")
    return lines
