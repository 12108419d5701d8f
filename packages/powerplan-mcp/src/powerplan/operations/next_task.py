"""What can be started now, and which task is best."""

from itertools import islice
from typing import Annotated, TypedDict

from planwork_core.paging import check_page
from planwork_core.tools import Call
from powerplan.edits.guards import refuse_conflict
from powerplan.newer_typing import Required
from powerplan.operations import text_arguments
from powerplan.operations.results import missing_changes
from powerplan.plan.model import Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.plan_file import PlanFile
from powerplan.team.brief import all_notes
from powerplan.team.budget import BudgetPlan, advise
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import describe, lapse_in_words
from powerplan.team.scope import Scope
from powerplan.team.waiting import QuestionRow, open_in, question_rows, why_none

Version = Annotated[str | None, "Default: current. Or all"]
Budget = Annotated[str | None, "Cost to spend for most value: 10, 90m"]


class Next(TypedDict, total=False):
    version: Required[str]
    task: Required[TaskRow | None]
    ready_count: Required[int]
    waiting_count: Required[int]
    ready: Required[list[TaskRow]]
    waiting: Required[list[TaskRow]]
    reason: str
    you_hold: list[str]
    """The caller's own claims, which it may have forgotten."""
    questions: list[QuestionRow]
    """Those that hold up the most come first."""
    warning: str
    as_of: str
    """How old the view of a shared record is."""
    plan: BudgetPlan
    left_out: list[TaskRow]
    """With a budget: ready, but not in the best plan."""


def next_task(
    plan: PlanFile,
    version: Version = None,
    budget: Budget = None,
    limit: int | None = None,
    call: Call | None = None,
) -> Next:
    """Ready tasks, best first, and what others wait for. Claims nothing."""
    check_page(limit=limit)
    readiness = Readiness.of(plan)
    refuse_conflict(readiness.plan)
    scope = readiness.scope(version)
    startable = ready = readiness.ready(scope)
    advice = None if budget is None else advise(readiness, scope, text_arguments.budget(budget), call)
    if advice:
        order = {id: n for n, id in enumerate(advice.plan["execution_order"])}
        ready = sorted((task for task in startable if task.id in order), key=lambda task: order[task.id])
    open_boxes = open_in(readiness, scope)
    is_startable = {task.position for task in startable}
    held_up = (box.position for box in open_boxes if box.position not in is_startable)
    waiting = [readiness.plan.entries[position] for position in islice(held_up, limit)]
    plan.shown.saw_tasks((*ready[:limit], *waiting))
    reply: Next = {
        "version": scope.section.id,
        "task": _with_notes(readiness, ready[0]) if ready else None,
        "ready_count": len(ready),
        "waiting_count": len(open_boxes) - len(startable),
        "ready": [_row(task, scope) for task in ready[:limit]],
        "waiting": [describe(_row(task, scope), readiness.standing(task)) for task in waiting],
    }
    if advice:
        reply["reason"], reply["plan"] = advice.reason, advice.plan
        reply["left_out"] = [_row(task, scope) for task in startable if task.id not in order][:limit]
    if not startable:
        reply["reason"] = why_none(readiness, scope)
    if readiness.questions:
        reply["questions"] = question_rows(readiness)[:limit]
    if held := readiness.record.held_by(plan.agent):
        reply["you_hold"] = held
    if warning := " ".join((*(missing_changes(plan) or ()), *behind(readiness))):
        reply["warning"] = warning
    if sharing := readiness.record.sharing:
        reply["as_of"] = f"The team's record as it was {max(plan.clock() - sharing.time, 0):.0f} s ago."
    return reply


def behind(readiness: Readiness) -> list[str]:
    survey = readiness.survey
    if not survey.behind:
        return []
    return [f"This copy of the plan is behind {survey.trunk_name}: merge that, or claim with update=true."]


def _row(task: Task, scope: Scope) -> TaskRow:
    return task_row(task, placed=task.section is not scope.section)


def _with_notes(readiness: Readiness, task: Task) -> TaskRow:
    row = task_row(task, placed=True)
    row["notes"] = all_notes(readiness, task)
    if lapse := readiness.survey.lapsed.get(task.position):
        row["lapsed"] = lapse_in_words(lapse, readiness.survey.place_of(lapse))
    return row
