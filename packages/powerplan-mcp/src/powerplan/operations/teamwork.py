"""Choosing, claiming and releasing tasks."""

import math
import time
from collections import Counter
from itertools import islice
from typing import Annotated, NamedTuple, TypedDict, cast

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.edits import wording
from powerplan.errors import NotReady
from powerplan.lookup import find_scope
from powerplan.model import Section, Task
from powerplan.operations.replies import Written, written
from powerplan.operations.selecting import Selection
from powerplan.rows import TaskRow, task_row
from powerplan.state.claims import DEFAULT_MINUTES
from powerplan.store import Edit, PlanFile
from powerplan.team.budget import Advice, BudgetPlan, Problem, advise, check_budget, problem_of
from powerplan.team.readiness import Readiness
from powerplan.views import NO_ITERATION

Scope = Annotated[str | None, "Default: current iteration. all: the whole plan"]
Budget = Annotated[int | None, "Total cost to spend; picks for the most value"]

_EXACT_ATTEMPTS = 3
_MAX_MINUTES = 60 * 24 * 366


class _NextBasics(TypedDict):
    version: str
    task: TaskRow | None
    ready_count: int
    waiting_count: int
    ready: list[TaskRow]
    waiting: list[TaskRow]


class Next(_NextBasics, total=False):
    reason: str
    plan: BudgetPlan
    left_out: list[TaskRow]
    """With a budget: ready, but not in the best plan."""


class Claim(Written, total=False):
    reason: str
    minutes: float
    plan: BudgetPlan


class _Solved(NamedTuple):
    problem: Problem
    advice: Advice


class _SolveAgain(Exception):
    """The work changed while the planner was running."""


def next_task(
    plan: PlanFile,
    version: Scope = None,
    budget: Budget = None,
    limit: Annotated[int | None, "Most rows in each list"] = None,
    call: Call | None = None,
) -> Next:
    """The tasks that can be started now, best first, and what the others wait for. Claims nothing."""
    if limit is not None and limit < 1:
        raise InvalidArgument(f"limit is {limit}.", "Pass a number from 1.")
    readiness = Readiness.of(plan)
    scope = find_scope(readiness.plan, version)
    startable = ready = readiness.ready(scope)
    advice = None if budget is None else _solve(readiness, scope, budget, call).advice
    if advice:
        order = {id: n for n, id in enumerate(advice.plan["execution_order"])}
        ready = sorted((task for task in startable if task.id in order), key=lambda task: order[task.id])
    is_startable = set(startable)
    held_up = (task for task in readiness.plan.tasks_in(scope) if task not in is_startable and task.is_open)
    waiting = list(islice(held_up, limit))
    plan.session.saw_tasks(plan.location, (*ready[:limit], *waiting))
    reply: Next = {
        "version": scope.id,
        "task": _with_notes(readiness, ready[0]) if ready else None,
        "ready_count": len(ready),
        "waiting_count": scope.total - scope.done - len(startable),
        "ready": [_row(task, scope) for task in ready[:limit]],
        "waiting": [_waiting_row(readiness, task, scope) for task in waiting],
    }
    if advice:
        reply["reason"], reply["plan"] = advice.reason, advice.plan
        reply["left_out"] = [_row(task, scope) for task in startable if task.id not in order][:limit]
    if not startable:
        reply["reason"] = _why_none(readiness, scope)
    return reply


def claim_task(
    plan: PlanFile,
    task: Annotated[str | None, "Id or text. Default: the best ready task"] = None,
    version: Scope = None,
    budget: Budget = None,
    minutes: Annotated[float, "Default 60; each call with your agent renews it"] = DEFAULT_MINUTES,
    force: bool = False,
    call: Call | None = None,
) -> Claim:
    """Take a ready task so that no other agent gets it; needs agent. Gives its notes, or task: null and the
    reason. End with complete_task or release_task."""
    agent = plan.agent
    if agent is None:
        raise InvalidArgument("A claim needs an agent id.", "Pass agent, or set PLANWORK_AGENT.")
    if not (math.isfinite(minutes) and 0 < minutes <= _MAX_MINUTES):
        raise InvalidArgument(f"minutes is {minutes}.", "Pass a number above 0, and at most a year's.")
    named = task if task and task.strip() else None
    if named and budget is not None:
        raise InvalidArgument("A budget chooses the task, so it does not go with task.", "Pass one of them.")
    solved: _Solved | None = None
    attempt = 0

    def take(edit: Edit) -> tuple[Readiness, Task | str]:
        readiness = Readiness(edit.plan, edit.claims, plan.other_copies(edit.folder, edit.plan))
        if named:
            chosen: Task | str = _named(plan, edit, readiness, version, named, force)
        else:
            chosen = _best(readiness, find_scope(edit.plan, version), solved, exact=attempt < _EXACT_ATTEMPTS)
        if isinstance(chosen, Task):
            edit.claims.take(edit.plan, chosen, agent, plan.location, minutes * 60)
            edit.subjects = [chosen]
        return readiness, chosen

    while True:
        if budget is not None:
            now = Readiness.of(plan)
            solved = _solve(now, find_scope(now.plan, version), budget, call)
        try:
            result = plan.edit("claim_task", take)
            break
        except _SolveAgain:
            attempt += 1
    readiness, chosen = result.value
    reply: Claim = cast("Claim", written(plan, result, "claimed 1 task") | {"task": None})
    if isinstance(chosen, Task):
        plan.session.saw_tasks(plan.location, [chosen])
        reply["task"], reply["minutes"] = _with_notes(readiness, chosen), minutes
    else:
        reply["message"], reply["reason"] = "nothing claimed", chosen
    if solved:
        reply["plan"] = solved.advice.plan
    return reply


def release_task(
    plan: PlanFile,
    task: Annotated[str, "Id or text"],
    note: Annotated[str | None, "What you tried; written under the task for the next agent"] = None,
    failed: Annotated[bool, "Block it and its dependants until reopen_task"] = False,
    force: bool = False,
) -> Written:
    """Give back a task that you did not finish."""
    note = wording.joined("note", note)

    def change(edit: Edit) -> Task:
        (released,) = edit.subjects = Selection(plan, edit.plan, None, [(task, None)]).tasks
        if not force:
            edit.claims.require_free(released, plan.agent)
        if failed and not released.is_open:
            raise NotReady(
                f"Task {released.id} is not open, so it cannot fail.", "Call reopen_task or move_task first."
            )
        edit.claims.held.pop(released.id, None)
        if failed:
            edit.rewrite(released, edit.line(released).with_markers({"status": "failed"}))
        if note:
            today = time.strftime("%Y-%m-%d", time.localtime(plan.clock()))
            who = f"{plan.agent}, " if plan.agent else ""
            edit.insert(released.end, [f"{edit.line(released).inner_margin}- tried ({who}{today}): {note}"])
            edit.summary = f"{released.words[:100]}: {note}"
        return released

    result = plan.edit("release_task", change, force=force)
    released = result.outcome.now(result.value)
    row = task_row(released, placed=True)
    row["notes"] = result.outcome.after.notes(released)
    return written(plan, result, "released 1 task as failed" if failed else "released 1 task") | {"task": row}


def _solve(readiness: Readiness, scope: Section, budget: int, call: Call | None) -> _Solved:
    check_budget(budget)
    problem = problem_of(readiness, scope)
    return _Solved(problem, advise(problem, budget, call))


def _named(
    file: PlanFile, edit: Edit, readiness: Readiness, version: str | None, name: str, force: bool
) -> Task:
    (task,) = Selection(file, edit.plan, None if version == "all" else version, [(name, None)]).tasks
    if not force:
        edit.claims.require_free(task, file.agent)
    standing = readiness.standing(task)
    if standing.state not in ("ready", "claimed"):
        raise NotReady(
            f"Task {task.id} ({task.words[:80]}) is not ready: {standing.reason or 'it is done'}.",
            "Leave task out to get the best one that is.",
        )
    return task


def _best(readiness: Readiness, scope: Section, solved: _Solved | None, *, exact: bool) -> Task | str:
    """The task to claim, or why there is none."""
    ready = readiness.ready(scope)
    if not ready:
        return _why_none(readiness, scope)
    if solved is None:
        return ready[0]
    chosen = next((task for task in ready if task.id == solved.advice.action), None)
    if problem_of(readiness, scope) != solved.problem:
        if exact or chosen is None:
            raise _SolveAgain
        # In a busy team the work may change during every solve. The choice was best a moment ago.
        solved.advice.plan["optimal"] = False
    return chosen or solved.advice.reason


def _why_none(readiness: Readiness, scope: Section) -> str:
    plan = readiness.plan
    standings = [(task, readiness.standing(task)) for task in plan.tasks_in(scope) if task.is_open]
    where = scope.id if scope.heading.level else "the plan"
    reason = f"There is no open task in {where}." if plan.current or not plan.iterations else NO_ITERATION
    if standings:
        counts = Counter(standing.state for _, standing in standings)
        some = "; ".join(f"{task.id}: {standing.reason}" for task, standing in standings[:3])
        summary = ", ".join(f"{count} {state}" for state, count in counts.items())
        reason = f"Nothing in {where} is ready: {summary} ({some}{'; …' * (len(standings) > 3)})."
    others = (each for each in plan.sections if each.done < each.total and each.kind != "backlog")
    elsewhere = next(
        (each for each in others if each.heading.phase != "closed" and readiness.ready(each)), None
    )
    return f"{reason} There is ready work in {elsewhere.id!r}: pass it as version." if elsewhere else reason


def _row(task: Task, scope: Section) -> TaskRow:
    return task_row(task, placed=task.section is not scope)


def _waiting_row(readiness: Readiness, task: Task, scope: Section) -> TaskRow:
    row = _row(task, scope)
    row["state"], row["reason"], claim = readiness.standing(task)
    if claim:
        row["holder"] = claim.agent
    return row


def _with_notes(readiness: Readiness, task: Task) -> TaskRow:
    row = task_row(task, placed=True)
    row["notes"] = readiness.notes(task)
    return row
