"""Giving a task back: with what was tried, as failed, or with a question."""

from typing import Annotated

from planwork_core.errors import InvalidArgument
from powerplan.errors import NotReady
from powerplan.operations import text_arguments
from powerplan.operations.results import Written, written
from powerplan.operations.task_arguments import TaskName, held_id, named_task
from powerplan.plan.model import Task
from powerplan.plan.notes import notes_of
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.team import questions
from powerplan.team.actions import give_back


class Released(Written):
    task: TaskRow


def release_task(
    plan: PlanFile,
    task: TaskName = None,
    note: Annotated[str | None, "What you tried"] = None,
    failed: Annotated[bool, "Blocks it until reopen_task"] = False,
    force: bool = False,
    ask: Annotated[str | None, "A question for a person"] = None,
) -> Released:
    """Give back a task that you did not finish."""
    note, ask = text_arguments.joined("note", note), text_arguments.joined("ask", ask)
    if ask and failed:
        raise InvalidArgument("A task that waits for an answer has not failed.", "Pass ask or failed.")

    def change(edit: Edit) -> Task:
        released = named_task(edit, held_id(edit) if task is None else task)
        edit.subjects = [released]
        if not force:
            edit.record.require_free(released, plan.agent)
        if (failed or ask) and not released.is_open and edit.record.entry(released).kind != "reopened":
            raise NotReady(
                f"Task {released.id} is not open, so it cannot {'fail' if failed else 'wait for an answer'}.",
                "Call reopen_task or move_task first.",
            )
        give_back(edit, released, note, failed=failed)
        if ask:
            edit.sign(released, "asked", ask)
            questions.ask(edit.record, released, plan.agent, ask)
        if said := ask or note:
            edit.summary = f"{released.words[:100]}: {said}"
        return released

    result = plan.edit("release_task", change, force=force)
    released = result.outcome.now(result.value)
    row = task_row(released, placed=True)
    row["notes"] = notes_of(result.outcome.after, released)
    how = " as failed" if failed else " with a question" if ask else ""
    return {**written(plan, result, f"released 1 task{how}"), "task": row}
