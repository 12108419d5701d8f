"""Finishing tasks, and opening them again."""

from typing import Annotated

from planwork_core.git import refs
from powerplan.operations import text_arguments
from powerplan.operations.results import TasksUpdated, tasks_updated
from powerplan.operations.task_arguments import Selection, TaskName, held_id, selectors
from powerplan.plan.model import Task
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.ticks import is_settled
from powerplan.team.actions import cleared_status, finish
from powerplan.team.reconciling import surveyed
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
    """Tick tasks: your claim, or those named by task, tasks, or version with index or indexes."""
    note = text_arguments.joined("note", note)
    is_named = (task, index, expect, tasks, indexes) != (None,) * 5
    wanted = selectors(task, index, expect, tasks, indexes) if is_named else None

    def change(edit: Edit) -> Selection:
        selection = Selection(edit, version, wanted or [(held_id(edit), None)])
        edit.subjects = selection.tasks
        finish(edit, selection.tasks, note, checklist=checklist, force=force)
        return selection

    return tasks_updated(plan, plan.edit("complete_task", change, force=force), "completed")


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
    wanted = selectors(task, index, expect, tasks, indexes)

    def change(edit: Edit) -> Selection:
        selection = Selection(edit, version, wanted)
        edit.subjects = selection.tasks
        survey = surveyed(plan, edit.record)
        for each in selection.tasks:
            edit.mark(each, cleared_status(each) | plan.agent_marker)
            if each.done or each.mark == "-":
                edit.rewrite(each, edit.line(each)._replace(mark=" "))
            _record_reopening(edit, each, survey)
        return selection

    return tasks_updated(plan, plan.edit("reopen_task", change, force=force), "reopened")


def _record_reopening(edit: Edit, task: Task, survey: Survey) -> None:
    """Record it with what tells the old tick from a new one, should a merge bring either."""
    record, checkout = edit.record, edit.folder.checkout
    outcome = record.entry(task).outcome
    heads = [record.head.commit, *(each.tip for each in survey.trunks)]
    if outcome and outcome.branch and checkout:
        heads.append(refs.tip(checkout, refs.BRANCHES + outcome.branch))
    signer = None
    if outcome and outcome.kind != "reopened":
        signer = outcome.agent or ""
    elif not is_settled(task):
        signer = survey.signer_elsewhere(task)
    record.settle("reopened", task, edit.agent, heads=heads, signer=signer, was_here=is_settled(task))
