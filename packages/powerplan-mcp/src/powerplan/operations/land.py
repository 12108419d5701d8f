"""Finishing a task by merging it into the trunk."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from planwork_core.wording import listed
from powerplan.errors import CheckFailed, GitProblem, Held, MergeConflict, NotFound, NotLanded, NotReady
from powerplan.newer_typing import NotRequired
from powerplan.operations import text_arguments
from powerplan.operations.results import Written
from powerplan.operations.task_arguments import held_id, named_task
from powerplan.plan.model import Task
from powerplan.plan.parse import parse
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.team.actions import finish
from powerplan.team.candidates import record_attempt, take_back_finish
from powerplan.team.reasons import reason_for
from powerplan.team.reconciling import surveyed

if TYPE_CHECKING:
    from powerplan.landing.trunk_branch import TrunkBranch


class Landed(Written):
    task: TaskRow
    trunk: str
    commit: str
    checked: bool
    pushed: NotRequired[bool]
    left_out: NotRequired[list[str]]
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
    from powerplan.landing.by_hand import BranchLanding

    note, message = text_arguments.joined("note", note), (message or "").strip() or None
    if plan.state().in_workspace:
        return _say_done(plan, task, note)
    call = call or Call.none()
    call.step_aside()
    landing = BranchLanding(plan, call)
    worktree, trunk = landing.worktree, landing.trunk
    if trunk.checked_out() == worktree.checkout:
        raise GitProblem(
            f"This checkout is on {trunk.name}, the trunk, so there is no branch to land.",
            "Use complete_task here, or pass your worktree as plan_path.",
        )
    recovered = landing.recover()
    key = plan.edit("land_task", lambda edit: _chosen(edit, task, recovered)).value
    changes = worktree.changes()
    left_out = f"Left out, as secrets or repositories: {listed(changes.left_out)}."
    commit = worktree.head
    warnings: list[str] = []
    if key not in recovered:
        landing.save(changes, message)
        try:
            commit, warnings = landing.land(key, note, checklist=checklist)
        except (CheckFailed, MergeConflict, Held) as failure:
            _keep_open(plan, trunk, key, failure)
            if changes.left_out:
                failure.hint += f" {left_out} To land one, commit it yourself."
            raise
    landed = plan.reconciled().find(key)
    assert landed
    is_checked = bool(landing.project.settings.check)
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
        warnings.append(left_out)
    if warnings:
        reply["warning"] = " ".join(warnings)
    return reply


def _say_done(file: PlanFile, name: str | None, note: str | None) -> Landed:
    """In a run's workspace. The run lands the work once its agent has exited."""

    def change(edit: Edit) -> Task:
        held = [edit.plan.by_id[id] for id in edit.record.held_by(file.agent)]
        tasks = [named_task(edit, name)] if name else held
        if not tasks:
            raise NotFound("Your task is marked as done already.", "Exit, and the run lands it.")
        finish(edit, tasks, note, checklist=True, force=True)
        return tasks[0]

    result = file.edit("land_task", change, force=True)
    return {
        "success": True,
        "path": file.location,
        "message": "marked as done; exit, and the run checks and lands it",
        "task": task_row(result.outcome.now(result.value), placed=True),
        "trunk": "",
        "commit": "",
        "checked": False,
    }


def _chosen(edit: Edit, name: str | None, recovered: list[str]) -> str:
    """The key of the task to land."""
    record = edit.record
    if name and name.strip():
        return record.task_key(_named(edit, name))
    if recovered:
        return recovered[0]
    if edit.agent is None:
        raise InvalidArgument("Without an agent id, there is no claim to land.", "Pass agent, or task.")
    if len(record.held_by(edit.agent)) != 1:
        surveyed(edit.file, edit.record)  # It notices what has landed meanwhile.
    if record.held_by(edit.agent):
        return record.task_key(edit.plan.by_id[held_id(edit)])
    # Else the last one that the agent has completed here.
    for key, entry in reversed(record.ledger.entries.items()):
        event = entry.outcome
        is_own = event and event.agent == edit.agent and record.is_here(event)
        if is_own and entry.kind == "finished" and not entry.is_on_trunk and record.find(key):
            return key
    raise NotFound(f"{edit.agent} holds no claim.", "Call claim_task first, or pass task.")


def _named(edit: Edit, name: str) -> Task:
    survey = surveyed(edit.file, edit.record)
    task = named_task(edit, name)
    edit.record.require_free(task, edit.agent)
    standing = survey.held.get(task.position)
    if standing and not standing.claim:
        raise NotReady(f"Task {task.id} cannot land: {reason_for(standing)}.", "Call reopen_task first.")
    return task


def _keep_open(file: PlanFile, trunk: "TrunkBranch", key: str, failure: NotLanded) -> None:
    if any(file.read().conflict_lines()):
        return
    on_trunk = trunk.commits.plan_in(trunk.tip)
    take_back_finish(file, key, parse(on_trunk, file.read()) if on_trunk else None)
    # The output may hold secrets, so only the log's name goes to the team.
    log = Path(str(failure.details["log"])).name if "log" in failure.details else None
    note = f"{failure.message} Log: {log}" if log else failure.message
    record_attempt(file, key, None, note, log=log, counts=False)
