"""Claiming and releasing tasks."""

import time
from typing import Annotated, cast

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.errors import NotReady
from powerplan.operations import text_arguments
from powerplan.operations.next_task import Budget, Solved, Version, behind, solve, with_notes
from powerplan.operations.results import Written, written
from powerplan.operations.share import require_joined
from powerplan.operations.task_arguments import Selection
from powerplan.plan.model import Task
from powerplan.plan.order.solved import order_of
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.view import DEFAULT_MINUTES
from powerplan.team.budget import BudgetPlan, problem_of
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.scope import Scope
from powerplan.team.survey import Survey
from powerplan.team.waiting import why_none

_EXACT_ATTEMPTS = 3
_MAX_MINUTES = 60 * 24 * 366


class Released(Written):
    task: TaskRow


class _ClaimBasics(Written):
    task: TaskRow | None


class ClaimResult(_ClaimBasics, total=False):
    reason: str
    minutes: float
    you_hold: list[str]
    """The caller's earlier claims."""
    plan: BudgetPlan


class _SolveAgain(Exception):
    """The work changed while the planner was running."""


def claim_task(
    plan: PlanFile,
    task: Annotated[str | None, "Id or text. Default: the best ready task"] = None,
    version: Version = None,
    budget: Budget = None,
    minutes: Annotated[float, "Default 60; each call with your agent renews it"] = DEFAULT_MINUTES,
    force: bool = False,
    call: Call | None = None,
) -> ClaimResult:
    """Take a ready task so that no other agent gets it; needs agent. Gives its notes, or task: null and the
    reason. End with complete_task or release_task."""
    agent = plan.agent
    if agent is None:
        raise InvalidArgument("A claim needs an agent id.", "Pass agent, or set PLANWORK_AGENT.")
    _check_minutes(minutes)
    named = task if task and task.strip() else None
    if named and budget is not None:
        raise InvalidArgument("A budget chooses the task, so it does not go with task.", "Pass one of them.")
    solved: Solved | None = None
    attempt = 0

    def take(edit: Edit) -> tuple[Readiness, Task | str]:
        require_joined(edit.look)
        readiness = Readiness(Survey(plan, edit.look), agent)
        if named:
            chosen: Task | str = _named(plan, edit, readiness, version, named, force)
        else:
            chosen = _best(readiness, readiness.scope(version), solved, exact=attempt < _EXACT_ATTEMPTS)
        if isinstance(chosen, Task):
            edit.record.claim(chosen, agent, minutes * 60)
            edit.subjects = [chosen]
        return readiness, chosen

    while True:
        if budget is not None:
            now = Readiness.of(plan)
            solved = solve(now, now.scope(version), budget, call)
        try:
            result = plan.edit("claim_task", take, claims=True)
            break
        except _SolveAgain:
            attempt += 1
    readiness, chosen = result.value
    result.warnings += behind(readiness)
    basics: _ClaimBasics = {**written(plan, result, "claimed 1 task"), "task": None}
    reply = cast("ClaimResult", basics)
    if isinstance(chosen, Task):
        plan.session.shown.saw_tasks(plan, [chosen])
        reply["task"], reply["minutes"] = with_notes(readiness, chosen), minutes
    else:
        reply["message"], reply["reason"] = "nothing claimed", chosen
    taken = chosen.id if isinstance(chosen, Task) else None
    if held := [id for id in readiness.record.held_by(agent) if id != taken]:
        reply["you_hold"] = held
    if solved:
        reply["plan"] = solved.advice.plan
    return reply


def release_task(
    plan: PlanFile,
    task: Annotated[str, "Id or text"],
    note: Annotated[str | None, "What you tried; written under the task for the next agent"] = None,
    failed: Annotated[bool, "Block it and its dependants until reopen_task"] = False,
    force: bool = False,
) -> Released:
    """Give back a task that you did not finish."""
    note = text_arguments.joined("note", note)

    def change(edit: Edit) -> Task:
        (released,) = edit.subjects = Selection(plan, edit, None, [(task, None)]).tasks
        if not force:
            edit.record.require_free(released, plan.agent)
        if failed and not released.is_open and edit.record.entry(released).kind != "reopened":
            raise NotReady(
                f"Task {released.id} is not open, so it cannot fail.", "Call reopen_task or move_task first."
            )
        if failed:
            edit.record.settle("failed", released, plan.agent, note=note)
            edit.mark(released, {"status": "failed"})
        elif released.id in edit.record.claims or note:
            edit.record.release(released, plan.agent, note=note)
        _release_steps(edit, released, plan.agent)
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
    return {
        **written(plan, result, "released 1 task as failed" if failed else "released 1 task"),
        "task": row,
    }


def _release_steps(edit: Edit, task: Task, agent: str | None) -> None:
    """Releasing any box under a `Task N` heading gives up the rest of them."""
    for id, claim in list(edit.record.claims.items()):
        step = edit.plan.by_id[id]
        box = order_of(edit.plan).box(step) if claim.reserved and claim.agent == agent else None
        if (
            box
            and box.part.bundle
            and any(each.first <= task.position < each.stop for each in box.part.bundle.walk())
        ):
            edit.record.release(step, agent)


def _check_minutes(minutes: float) -> None:
    if not 0 < minutes <= _MAX_MINUTES:
        raise InvalidArgument(f"minutes is {minutes}.", "Pass a number above 0, and at most a year's.")


def _named(
    file: PlanFile, edit: Edit, readiness: Readiness, version: str | None, name: str, force: bool
) -> Task:
    (task,) = Selection(file, edit, None if version == "all" else version, [(name, None)]).tasks
    if not force:
        edit.record.require_free(task, file.agent)
    standing = readiness.standing(task)
    if standing.state == "ready" or (standing.claim and not standing.claim.reserved):
        return task
    # Naming it is enough for what is only set aside.
    is_aside = standing.state == "backlog" and task.mark and not standing.involves("checklist")
    obstacles = standing.obstacles[1:] if is_aside else standing.obstacles
    can_force = standing.state != "done" and all(each.is_guess for each in obstacles)
    if can_force and (force or not obstacles):
        return task
    hint = "Leave task out to get the best one that is."
    if standing.involves("unmerged") or standing.involves("trunk finished"):
        hint = "Merge that branch into yours, or leave task out to get the best ready one."
    elif can_force:
        hint += " That order is read from the plan's layout or words; force=true overrides it."
    reason = reason_for(standing._replace(obstacles=obstacles)) or "it is done"
    raise NotReady(f"Task {task.id} ({task.words[:80]}) is not ready: {reason}.", hint)


def _best(readiness: Readiness, scope: Scope, solved: Solved | None, *, exact: bool) -> Task | str:
    """The task to claim, or why there is none."""
    best = next(readiness.each_ready(scope), None)
    if best is None:
        return why_none(readiness, scope)
    if solved is None:
        return best
    chosen = next((task for task in readiness.each_ready(scope) if task.id == solved.advice.action), None)
    if problem_of(readiness, scope) != solved.problem:
        if exact or chosen is None:
            raise _SolveAgain
        # In a busy team the work may change during every solve. The choice was best a moment ago.
        solved.advice.plan["optimal"] = False
    return chosen or solved.advice.reason
