"""Claiming a task."""

from typing import Annotated, NamedTuple, cast

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.errors import Claimed, NotReady
from powerplan.landing.journal import is_unsettled
from powerplan.newer_typing import NotRequired
from powerplan.operations import text_arguments
from powerplan.operations.next_task import behind
from powerplan.operations.results import Written, written
from powerplan.operations.task_arguments import named_task
from powerplan.plan.model import Task
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.view import DEFAULT_MINUTES
from powerplan.team.actions import claim
from powerplan.team.brief import TaskBrief, brief_of
from powerplan.team.budget import Advice, BudgetPlan, advise, problem_of
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.reconciling import surveyed
from powerplan.team.scope import Scope
from powerplan.team.waiting import why_none

_EXACT_ATTEMPTS = 3
_MOST_SECONDS = 24 * 3600
_MAX_MINUTES = 60 * 24 * 366


class ClaimResult(Written):
    task: TaskBrief | None
    reason: NotRequired[str]
    minutes: NotRequired[float]
    you_hold: NotRequired[list[str]]
    """The caller's earlier claims."""
    plan: NotRequired[BudgetPlan]


class _Request(NamedTuple):
    agent: str
    task: str | None
    version: str | None
    budget: str | None
    minutes: float
    force: bool


class _SolveAgain(Exception):
    """The work changed while the planner was running."""


def claim_task(
    plan: PlanFile,
    task: Annotated[str | None, "Default: the best"] = None,
    version: str | None = None,
    budget: str | None = None,
    minutes: Annotated[float, "Default 60; your calls renew it"] = DEFAULT_MINUTES,
    force: bool = False,
    wait: Annotated[float, "Seconds"] = 0,
    update: Annotated[bool, "First merge the trunk in"] = False,
    call: Call | None = None,
) -> ClaimResult:
    """Take a ready task for yourself, with its brief; needs agent. Else task is null, with a reason."""
    agent = plan.agent
    if agent is None:
        raise InvalidArgument("A claim needs an agent id.", "Pass agent, or set PLANWORK_AGENT.")
    if not 0 < minutes <= _MAX_MINUTES:
        raise InvalidArgument(f"minutes is {minutes}.", "Pass a number above 0, and at most a year's.")
    named = task if task and task.strip() else None
    if named and budget is not None:
        raise InvalidArgument("A budget chooses the task, so it does not go with task.", "Pass one of them.")
    if not 0 <= wait <= _MOST_SECONDS:
        raise InvalidArgument(f"wait is {wait}.", "Pass a number of seconds, at most a day's.")
    if is_unsettled(plan):
        from powerplan.landing.arrival import settle_after_kill

        settle_after_kill(plan)
    request = _Request(agent, named, version, budget, minutes, force)
    if not (wait or update):
        return _claim(plan, request, call)
    return _claim_in_time(plan, request, wait, update, call)


def _claim_in_time(
    plan: PlanFile, request: _Request, seconds: float, update: bool, call: Call | None
) -> ClaimResult:
    from powerplan.operations.waiting import Updates, Wait

    call = call or Call.none()
    updates = Updates(plan, call) if update and plan.state().checkout else None
    waiting = Wait(plan, seconds, updates, call)
    if updates:
        updates.bring()
    while True:
        before = Readiness.of(plan)
        try:
            reply = _claim(plan, request, call)
            if reply["task"] or not waiting.for_a_change(before):
                break
        except (NotReady, Claimed):
            if not waiting.for_a_change(before):
                raise
    if updates and updates.warnings:
        reply["warning"] = " ".join((*updates.warnings, reply.get("warning", ""))).strip()
    return reply


def _claim(plan: PlanFile, request: _Request, call: Call | None) -> ClaimResult:
    agent, named, version, budget, minutes, force = request
    advice: Advice | None = None
    attempt = 0

    def take(edit: Edit) -> tuple[Readiness, Task | str]:
        readiness = Readiness(surveyed(plan, edit.record), agent)
        if named:
            chosen: Task | str = _named(edit, readiness, version, named, force)
        else:
            chosen = _best(readiness, readiness.scope(version), advice, exact=attempt < _EXACT_ATTEMPTS)
        if isinstance(chosen, Task):
            claim(edit, [chosen], agent, minutes)
        return readiness, chosen

    while True:
        if budget is not None:
            now = Readiness.of(plan)
            advice = advise(now, now.scope(version), text_arguments.budget(budget), call)
        try:
            result = plan.edit("claim_task", take, claims=True)
            break
        except _SolveAgain:
            attempt += 1
    readiness, chosen = result.value
    result.warnings += behind(readiness)
    reply = cast("ClaimResult", {**written(plan, result, "claimed 1 task"), "task": None})
    if isinstance(chosen, Task):
        plan.shown.saw_tasks([chosen])
        reply["task"], reply["minutes"] = brief_of(readiness, chosen), minutes
    else:
        reply["message"], reply["reason"] = "nothing claimed", chosen
    taken = chosen.id if isinstance(chosen, Task) else None
    if held := [id for id in readiness.record.held_by(agent) if id != taken]:
        reply["you_hold"] = held
    if advice:
        reply["plan"] = advice.plan
    return reply


def _named(edit: Edit, readiness: Readiness, version: str | None, name: str, force: bool) -> Task:
    task = named_task(edit, name, None if version == "all" else version)
    if not force:
        edit.record.require_free(task, edit.agent)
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
    if standing.awaits_merge:
        hint = "Merge that branch into yours, or leave task out to get the best ready one."
    elif can_force:
        hint += " That order is read from the plan's layout or words; force=true overrides it."
    reason = reason_for(standing._replace(obstacles=obstacles)) or "it is done"
    raise NotReady(f"Task {task.id} ({task.words[:80]}) is not ready: {reason}.", hint)


def _best(readiness: Readiness, scope: Scope, advice: Advice | None, *, exact: bool) -> Task | str:
    """The task to claim, or why there is none."""
    best = next(readiness.each_ready(scope), None)
    if best is None:
        return why_none(readiness, scope)
    if advice is None:
        return best
    chosen = next((task for task in readiness.each_ready(scope) if task.id == advice.action), None)
    if problem_of(readiness, scope) != advice.problem:
        if exact or chosen is None:
            raise _SolveAgain
        # In a busy team the work may change during every solve. The choice was best a moment ago.
        advice.plan["optimal"] = False
    return chosen or advice.reason
