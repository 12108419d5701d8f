"""Finishing a task by merging it into the trunk."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.errors import Ambiguous, CheckFailed, GitProblem, MergeConflict, NotFound, NotLanded, NotReady
from powerplan.operations import text_arguments
from powerplan.operations.results import Written
from powerplan.operations.task_arguments import Selection
from powerplan.plan.model import Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import FailedAttempt
from powerplan.storage.record.notes import unwritten_notes
from powerplan.storage.record.view import DEFAULT_MINUTES
from powerplan.team.actions import finish

if TYPE_CHECKING:
    from powerplan.landing.protocol import Tick
    from powerplan.landing.trunk_branch import TrunkBranch


class _LandedBasics(Written):
    task: TaskRow
    trunk: str
    commit: str
    checked: bool


class Landed(_LandedBasics, total=False):
    pushed: bool
    left_out: list[str]
    """Files that look like secrets. They are still in the worktree."""


def land_task(
    plan: PlanFile,
    task: Annotated[str | None, "Default: your claim"] = None,
    message: Annotated[str | None, "Commits your uncommitted work"] = None,
    note: str | None = None,
    checklist: bool = False,
    call: Call | None = None,
) -> Landed:
    """Instead of complete_task, on your own branch: tick, merge the trunk in, run the project's check, move
    the trunk."""
    from powerplan.landing.catch_up import abort_own_merge
    from powerplan.landing.protocol import Landing
    from powerplan.landing.trunk_branch import trunk_of
    from powerplan.landing.worktree import Worktree, named

    note, message = text_arguments.joined("note", note), (message or "").strip() or None
    call = call or Call.none()
    call.step_aside()
    worktree = Worktree(plan)
    abort_own_merge(worktree)
    trunk = trunk_of(worktree)
    if trunk.checked_out() == worktree.checkout:
        raise GitProblem(
            f"This checkout is on {trunk.name}, the trunk, so there is no branch to land.",
            "Use complete_task here, or pass your worktree as plan_path.",
        )
    landing = Landing(worktree, trunk, call)
    recovered = landing.recover()
    origin = plan.edit("land_task", lambda edit: _chosen(plan, edit, task, recovered)).value
    changes = worktree.changes()
    commit = worktree.head
    warnings: list[str] = []
    if origin not in recovered:
        worktree.save(changes, message)
        try:
            commit, warnings = landing.land([origin], ticking(plan, note, checklist=checklist), message)
        except (CheckFailed, MergeConflict) as failure:
            _keep_open(plan, trunk, origin, failure)
            raise
    landed = plan.reconciled().find(origin)
    assert landed
    is_checked = bool(worktree.settings.check)
    unchecked = "" if is_checked else "; nothing was checked, since git config powerplan.check is not set"
    reply: Landed = {
        "success": True,
        "path": plan.location,
        "message": f"landed {landed.id} on {trunk.name}{unchecked}",
        "task": task_row(landed, placed=True),
        "trunk": trunk.name,
        "commit": commit,
        "checked": is_checked,
    }
    if trunk.remote:
        reply["pushed"] = True
    if changes.left_out:
        reply["left_out"] = changes.left_out
        warnings.append(f"Left out, as secrets or repositories: {named(changes.left_out)}.")
    if warnings:
        reply["warning"] = " ".join(warnings)
    return reply


def ticking(file: PlanFile, note: str | None, *, checklist: bool) -> "Tick":
    def tick(edit: Edit, tasks: list[Task]) -> None:
        record = edit.record
        for task in tasks:
            outcome = record.entry(task).outcome
            if task.done and outcome and outcome.kind == "finished" and not record.is_here(outcome):
                raise NotReady(
                    f"Task {task.id} was finished by {outcome.agent or 'somebody else'} meanwhile.",
                    "Your work is committed here. To land it all the same, call reopen_task first.",
                )
            for line in unwritten_notes(record, task):
                edit.note(task, line)
        unticked = [task for task in tasks if not task.done or record.entry(task).kind == "reopened"]
        finish(file, edit, unticked, note, checklist=checklist, force=False)

    return tick


def _chosen(file: PlanFile, edit: Edit, name: str | None, recovered: list[str]) -> str:
    """The origin of the task to land."""
    record = edit.record
    if name and name.strip():
        return record.task_key(_named(file, edit, name))
    if recovered:
        return recovered[0]
    if file.agent is None:
        raise InvalidArgument("Without an agent id, there is no claim to land.", "Pass agent, or task.")
    if len(record.held_by(file.agent)) != 1:
        from powerplan.team.reconciling import surveyed

        surveyed(file, edit.record)  # It notices what has landed meanwhile.
    held = record.held_by(file.agent)
    if len(held) > 1:
        raise Ambiguous(f"You hold {', '.join(held)}.", "Pass one as task.")
    if held:
        return record.task_key(edit.plan.by_id[held[0]])
    # Else the last one that the agent has completed here.
    for origin, entry in reversed(record.ledger.entries.items()):
        event = entry.outcome
        is_own = event and event.agent == file.agent and record.is_here(event)
        if is_own and entry.kind == "finished" and not entry.is_on_trunk and record.find(origin):
            return origin
    raise NotFound(f"{file.agent} holds no claim.", "Call claim_task first, or pass task.")


def _named(file: PlanFile, edit: Edit, name: str) -> Task:
    from powerplan.team.reasons import reason_for
    from powerplan.team.reconciling import surveyed

    survey = surveyed(file, edit.record)
    (task,) = Selection(file, edit, None, [(name, None)]).tasks
    edit.record.require_free(task, file.agent)
    standing = survey.held.get(task.position)
    if standing and not standing.claim:
        raise NotReady(f"Task {task.id} cannot land: {reason_for(standing)}.", "Call reopen_task first.")
    return task


def _keep_open(file: PlanFile, trunk: "TrunkBranch", origin: str, failure: NotLanded) -> None:
    """Also a task that its agent had ticked beforehand: that "done" has turned out false."""

    def change(edit: Edit) -> None:
        record = edit.record
        task = record.find(origin)
        if task is None:
            return
        outcome = record.entry(task).outcome
        is_own_finish = outcome and outcome.kind == "finished" and record.is_here(outcome)
        if task.done and is_own_finish and not trunk.has_tick(record, task):
            edit.rewrite(task, edit.line(task)._replace(mark=" "))
            record.settle("reopened", task, file.agent, was_here=True)
            if file.agent:
                record.claim(task, file.agent, DEFAULT_MINUTES * 60)
        if isinstance(failure, CheckFailed):
            # The output may hold secrets, so only the log's name goes to the team.
            log = Path(str(failure.details["log"])).name
            record.add(
                FailedAttempt(**record.about(task, file.agent), note=f"{failure.message} Log: {log}", log=log)
            )

    if not any(file.load().conflict_lines()):
        file.edit("land_task", change)
