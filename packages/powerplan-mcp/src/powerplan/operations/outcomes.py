"""Finishing tasks, and opening them again."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from planwork_core.errors import InvalidArgument
from planwork_core.git import refs
from powerplan.errors import NotReady
from powerplan.operations import text_arguments
from powerplan.operations.results import TasksUpdated, tasks_updated
from powerplan.operations.task_arguments import Selection, TaskName, selectors
from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import signed_line
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.ticks import is_settled
from powerplan.storage.record.view import Claim

if TYPE_CHECKING:
    from powerplan.team.survey import Survey


def complete_task(
    plan: PlanFile,
    task: TaskName = None,
    version: str | None = None,
    index: int | None = None,
    tasks: list[str] | None = None,
    indexes: list[int] | None = None,
    expect: str | None = None,
    force: bool = False,
    note: Annotated[str | None, "For those who build on it"] = None,
    checklist: Annotated[bool, "Tick that too"] = False,
) -> TasksUpdated:
    """Tick tasks. Name them by task, tasks, or version with index or indexes. Ends any claim."""
    note = text_arguments.joined("note", note)
    wanted = selectors(task, index, expect, tasks, indexes)

    def change(edit: Edit) -> Selection:
        selection = Selection(plan, edit, version, wanted)
        edit.subjects = selection.tasks
        finish(plan, edit, selection.tasks, note, checklist=checklist, force=force)
        return selection

    return tasks_updated(plan, plan.edit("complete_task", change, force=force), "completed")


def finish(
    file: PlanFile, edit: Edit, tasks: Sequence[Task], note: str | None, *, checklist: bool, force: bool
) -> None:
    record = edit.record
    claims = {task: claim for task in tasks if (claim := record.claims.get(task.id))}
    for task in tasks:
        if task.mark is None:
            raise InvalidArgument(
                f"{task.id} is a backlog item without a box.",
                "Promote it with move_task, or use remove_task.",
            )
        items = _open_checklist(edit.plan, task)
        if not force:
            record.require_free(task, file.agent)
            require_needs(edit, task, tasks)
            if task in claims and not checklist:
                _require_checklist(
                    task, [each for each in items if each not in tasks and not each.item.optional]
                )
        for item in items if checklist else ():
            _tick(edit, item, {})
        _tick(edit, task, file.agent_marker)
        if note:
            edit.note(task, signed_line("done", file.agent, file.clock(), note))
    for task in tasks:
        # A tick that is there already may be one that no longer counts.
        entry = record.entry(task)
        if not task.done or entry.claim or entry.kind in ("reopened", "failed"):
            record.settle("finished", task, file.agent, note=note)
    # Only under a claim: a plain tick changes one byte.
    if any("." in (task.item.label or "") or edit.plan.has_bundles for task in claims):
        _follow_up(edit, claims, file.agent, {task.position for task in tasks})


def reopen_task(
    plan: PlanFile,
    task: TaskName = None,
    version: str | None = None,
    index: int | None = None,
    tasks: list[str] | None = None,
    indexes: list[int] | None = None,
    expect: str | None = None,
    force: bool = False,
) -> TasksUpdated:
    """Untick tasks, or let failed ones be tried again. Name them as in complete_task."""
    from powerplan.team.survey import Survey

    wanted = selectors(task, index, expect, tasks, indexes)

    def change(edit: Edit) -> Selection:
        selection = Selection(plan, edit, version, wanted)
        edit.subjects = selection.tasks
        survey = None if all(map(is_settled, selection.tasks)) else Survey(plan, edit.look)
        for each in selection.tasks:
            edit.mark(each, _cleared_status(each) | plan.agent_marker)
            if each.done or each.mark == "-":
                edit.rewrite(each, edit.line(each)._replace(mark=" "))
            _record_reopening(plan, edit, each, survey)
        return selection

    return tasks_updated(plan, plan.edit("reopen_task", change, force=force), "reopened")


def require_needs(edit: Edit, task: Task, ticked_too: Sequence[Task]) -> None:
    """Only what its `[needs:]` names. Order that is implied never stops a tick."""
    plan, record = edit.plan, edit.record
    if not task.markers.needs or (task.done and record.entry(task).kind != "reopened"):
        return
    from powerplan.plan.order.needs import open_needs

    reopened = [
        need
        for name in task.markers.needs
        if (need := plan.by_id.get(name)) and need.done and record.entry(need).kind == "reopened"
    ]
    names = [each.id for each in reopened if each not in ticked_too] + open_needs(plan, task, ticked_too)
    if names:
        raise NotReady(
            f"Task {task.id} needs {', '.join(names[:10])}, still open here.",
            "Finish or merge that first, or drop the need with update_task. force=true ticks it anyway.",
        )


def _require_checklist(task: Task, left: list[Task]) -> None:
    if left:
        raise NotReady(
            f"Task {task.id} has {len(left)} open item(s) on its checklist.",
            "If they are met, pass checklist=true. Otherwise go on, or release_task.",
            checklist=[{"id": each.id, "text": each.words} for each in left],
        )


def _record_reopening(file: PlanFile, edit: Edit, task: Task, survey: "Survey | None") -> None:
    """With what tells the old tick from a new one, should a merge bring either."""
    record, checkout = edit.record, edit.folder.checkout
    outcome = record.entry(task).outcome
    heads = [record.head.commit]
    if outcome and outcome["branch"] and checkout:
        heads.append(refs.tip(checkout, refs.BRANCHES + outcome["branch"]))
    signer = None
    if outcome and outcome["kind"] != "reopened":
        signer = outcome["agent"] or ""
    elif survey and not is_settled(task):
        signer = survey.signer_elsewhere(task)
    record.settle("reopened", task, file.agent, heads=heads, signer=signer, was_here=is_settled(task))


def _tick(edit: Edit, task: Task, signature: dict[str, str]) -> None:
    edit.mark(task, _cleared_status(task) | signature)
    if not task.done:
        edit.rewrite(task, edit.line(task)._replace(mark="x"))


def _follow_up(edit: Edit, claims: dict[Task, Claim], agent: str | None, done: set[int]) -> None:
    from powerplan.operations.steps import finished_containers, next_step

    for task, claim in claims.items():
        for container in finished_containers(edit.plan, task, done):
            _tick(edit, container, {})
        if claim.agent == agent and (step := next_step(edit.plan, task, done)):
            edit.record.claim(step, claim.agent, claim.event["seconds"], reserved=True)


def _open_checklist(plan: Plan, task: Task) -> list[Task]:
    """The order is slow to import, and a plain tick does without it."""
    if not any(plan.nested_in(task)):
        return []
    from powerplan.plan.order.nearby import checklist_of

    return [each for each in checklist_of(plan, task) if each.is_open and not each.item.dropped]


def _cleared_status(task: Task) -> dict[str, str]:
    return {"status": ""} if task.markers.status else {}
