"""Changing and removing tasks."""

from typing import Annotated, NamedTuple

from planwork_core.errors import InvalidArgument
from powerplan.edits.notes import note_lines
from powerplan.edits.splice import Splice
from powerplan.markdown.markers import LIST_KEYS
from powerplan.operations import text_arguments
from powerplan.operations.add import worded
from powerplan.operations.results import TasksUpdated, tasks_updated
from powerplan.operations.task_arguments import Selection, TaskName, batch, selectors
from powerplan.plan.model import Task
from powerplan.plan.notes import notes_of, own_spans
from powerplan.plan.order.boxes import is_checklist_item
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile


class TaskChange(NamedTuple):
    text: str
    task: str | None = None
    index: int | None = None  # type: ignore[assignment]  # It hides the tuple's method.
    expect: str | None = None


def update_task(
    plan: PlanFile,
    task: TaskName = None,
    text: str | None = None,
    version: str | None = None,
    index: int | None = None,
    expect: str | None = None,
    changes: list[TaskChange] | None = None,
    force: bool = False,
    notes: Annotated[list[str] | None, "Replace its notes and checklist"] = None,
) -> TasksUpdated:
    """Reword a task or backlog item, or several with changes. Markers in text are set, others stay; [needs:]
    drops one, [needs: +a, -b] adjusts it; with only markers, the words stay."""
    if changes is not None and (task, text, index, expect, notes) != (None,) * 5:
        raise InvalidArgument(
            "changes does not go with task, text, index, expect or notes.",
            "Make that change in another call.",
        )
    if changes is None and text is None and notes is None:
        raise InvalidArgument(
            "There is no text to write.", "Pass text or notes with task or index, or pass changes."
        )
    each_change = (
        [TaskChange(text or "", task, index, expect)] if changes is None else batch("changes", changes)
    )
    wanted = [selectors(each.task, each.index, each.expect)[0] for each in each_change]
    has_text = changes is not None or text is not None
    texts = [text_arguments.task_text(each.text) if has_text else ("", {}) for each in each_change]
    lines = None if notes is None else text_arguments.lines("notes", notes)

    def change(edit: Edit) -> Selection:
        selection = Selection(edit, version, wanted)
        for each, (words, markers) in zip(selection.tasks, texts, strict=True):
            if words:
                edit.rewrite(each, worded(edit.line(each), words))
            values = {
                key: text_arguments.changed_list(key, value, getattr(each.markers, key))
                if key in LIST_KEYS
                else value
                for key, value in markers.items()
            }
            edit.mark(each, values | plan.agent_marker)
            if lines is not None:
                if not force:
                    edit.record.require_free(each, plan.agent)
                _replace_notes(edit, each, lines)
        edit.subjects = selection.tasks
        return selection

    return tasks_updated(plan, plan.edit("update_task", change, force=force), "updated")


def remove_task(
    plan: PlanFile,
    task: TaskName = None,
    version: str | None = None,
    index: int | None = None,
    tasks: list[str] | None = None,
    indexes: list[int] | None = None,
    expect: str | None = None,
    force: bool = False,
) -> TasksUpdated:
    """Delete tasks or backlog items, with all under them. Name them as in complete_task."""
    wanted = selectors(task, index, expect, tasks, indexes)

    def change(edit: Edit) -> Selection:
        selection = Selection(edit, version, wanted)
        edit.subjects = selection.tasks
        for each in selection.tasks:
            edit.remove(each)
        return selection

    return tasks_updated(plan, plan.edit("remove_task", change, force=force), "removed")


def _replace_notes(edit: Edit, task: Task, notes: list[str]) -> None:
    """Its subtasks stay, and so does the rest of its first paragraph."""
    plan = edit.plan
    start = plan.line_end(task.bullet)
    wrapped = len(task.item.wrapped)
    if wrapped and notes[:wrapped] == notes_of(plan, task)[:wrapped]:
        notes = notes[wrapped:]
    for _ in range(wrapped):
        start = plan.line_end(start)
    spans = [(max(first, start), last) for first, last in own_spans(plan, task) if last > start]
    spans += [
        (plan.line_start(each.bullet), each.end)
        for each in plan.nested_in(task)
        if each.parent is task and all(is_checklist_item(one.item) for one in (each, *plan.nested_in(each)))
    ]
    for first, last in spans:
        edit.splice(Splice(first, last, b""))
    margin = edit.line(task).inner_margin
    if lines := [(margin + line).rstrip() for line in note_lines(notes, task.id)]:
        edit.insert(start, lines, tasks=None)
