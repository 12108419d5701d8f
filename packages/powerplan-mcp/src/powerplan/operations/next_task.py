"""What can be started now, and which task is best."""

from collections import Counter
from itertools import islice
from typing import Annotated, NamedTuple, TypedDict

from planwork_core.paging import check_page
from planwork_core.tools import Call
from powerplan.edits.guards import refuse_conflict
from powerplan.operations.views import NO_ITERATION
from powerplan.plan.lookup import find_scope
from powerplan.plan.model import Section, Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.plan_file import PlanFile
from powerplan.team.budget import Advice, BudgetPlan, Problem, advise, check_budget, problem_of
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for

Scope = Annotated[str | None, "Default: current iteration. all: the whole plan"]
Budget = Annotated[int | None, "Total cost to spend on unclaimed tasks; picks for the most value"]


class _NextBasics(TypedDict):
    version: str
    task: TaskRow | None
    ready_count: int
    waiting_count: int
    ready: list[TaskRow]
    waiting: list[TaskRow]


class Next(_NextBasics, total=False):
    reason: str
    you_hold: list[str]
    """The caller's own claims, which it may have forgotten."""
    plan: BudgetPlan
    left_out: list[TaskRow]
    """With a budget: ready, but not in the best plan."""


class Solved(NamedTuple):
    problem: Problem
    advice: Advice


def next_task(
    plan: PlanFile,
    version: Scope = None,
    budget: Budget = None,
    limit: Annotated[int | None, "Most rows in each list"] = None,
    call: Call | None = None,
) -> Next:
    """The tasks that can be started now, best first, and what the others wait for. Claims nothing."""
    check_page(limit=limit)
    readiness = Readiness.of(plan)
    refuse_conflict(readiness.plan)
    scope = find_scope(readiness.plan, version)
    startable = ready = readiness.ready(scope)
    advice = None if budget is None else solve(readiness, scope, budget, call).advice
    if advice:
        order = {id: n for n, id in enumerate(advice.plan["execution_order"])}
        ready = sorted((task for task in startable if task.id in order), key=lambda task: order[task.id])
    is_startable = set(startable)
    held_up = (task for task in readiness.plan.tasks_in(scope) if task not in is_startable and task.is_open)
    waiting = list(islice(held_up, limit))
    plan.session.shown.saw_tasks(plan.location, (*ready[:limit], *waiting))
    reply: Next = {
        "version": scope.id,
        "task": with_notes(readiness, ready[0]) if ready else None,
        "ready_count": len(ready),
        "waiting_count": scope.total - scope.done - len(startable),
        "ready": [_row(task, scope) for task in ready[:limit]],
        "waiting": [_waiting_row(readiness, task, scope) for task in waiting],
    }
    if advice:
        reply["reason"], reply["plan"] = advice.reason, advice.plan
        reply["left_out"] = [_row(task, scope) for task in startable if task.id not in order][:limit]
    if not startable:
        reply["reason"] = why_none(readiness, scope)
    if held := readiness.held_by(plan.agent):
        reply["you_hold"] = held
    return reply


def solve(readiness: Readiness, scope: Section, budget: int, call: Call | None) -> Solved:
    check_budget(budget)
    problem = problem_of(readiness, scope)
    return Solved(problem, advise(problem, budget, call))


def why_none(readiness: Readiness, scope: Section) -> str:
    plan = readiness.plan
    standings = [(task, readiness.standing(task)) for task in plan.tasks_in(scope) if task.is_open]
    where = scope.id if scope.heading.level else "the plan"
    reason = f"There is no open task in {where}." if plan.current or not plan.iterations else NO_ITERATION
    if standings:
        counts = Counter(standing.state for _, standing in standings)
        some = "; ".join(f"{task.id}: {reason_for(standing)}" for task, standing in standings[:3])
        summary = ", ".join(f"{count} {state}" for state, count in counts.items())
        reason = f"Nothing in {where} is ready: {summary} ({some}{'; …' if len(standings) > 3 else ''})."
    others = (each for each in plan.sections if each.done < each.total and each.kind != "backlog")
    elsewhere = next(
        (each for each in others if each.heading.phase != "closed" and readiness.ready(each)), None
    )
    return f"{reason} There is ready work in {elsewhere.id!r}: pass it as version." if elsewhere else reason


def _row(task: Task, scope: Section) -> TaskRow:
    return task_row(task, placed=task.section is not scope)


def _waiting_row(readiness: Readiness, task: Task, scope: Section) -> TaskRow:
    row = _row(task, scope)
    standing = readiness.standing(task)
    row["state"], row["reason"] = standing.state, reason_for(standing)
    if standing.claim:
        row["holder"] = standing.claim.agent
    return row


def with_notes(readiness: Readiness, task: Task) -> TaskRow:
    row = task_row(task, placed=True)
    row["notes"] = readiness.notes(task)
    return row
