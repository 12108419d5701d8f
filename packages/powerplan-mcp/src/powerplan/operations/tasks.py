"""Adding, changing and removing tasks."""

from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from powerplan.edits import positions
from powerplan.markdown.task_line import TaskLine
from powerplan.operations import text_arguments
from powerplan.operations.results import PlanUpdated, TasksUpdated, plan_updated, tasks_updated
from powerplan.operations.task_arguments import Selection, TaskName, batch, selectors
from powerplan.plan.lookup import find_section
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile

MOST_NEW_TASKS = 100_000


class TasksAdded(PlanUpdated):
    version: str
    added: int
    tasks: list[TaskRow]


class TaskChange(NamedTuple):
    text: str
    task: str | None = None
    index: int | None = None  # type: ignore[assignment]  # It hides the tuple's method.
    expect: str | None = None


def add_task(plan: PlanFile, version: str, text: str, done: bool = False) -> TasksAdded:
    """Add a one-line task to an iteration. text may end in markers: [id: x] [needs: a, b] [excludes: c]
    [value: 8] [cost: 5] [chance: 0.7]."""
    return add_tasks(plan, version, [text], done) | {"message": "plan updated"}


def add_tasks(plan: PlanFile, version: str, tasks: list[str], done: bool = False) -> TasksAdded:
    """Add several tasks to an iteration, all or none. Markers as in add_task."""
    lines = [new_line(plan, text, "x" if done else " ") for text in batch("tasks", tasks, MOST_NEW_TASKS)]

    def change(edit: Edit) -> int:
        section = find_section(edit.plan, version)
        edit.add(positions.end_of_section(edit.plan, section), lines)
        return section.stop - section.first

    result = plan.edit("add_task", change)
    rows = [task_row(task) for task in result.outcome.added]
    for index, row in enumerate(rows, result.value + 1):
        row["index"] = index
    plan.session.shown.saw_tasks(plan, result.outcome.added)
    reply = plan_updated(plan, result, f"added {len(rows)} task(s)")
    return {**reply, "version": version, "added": len(rows), "tasks": rows}


def update_task(
    plan: PlanFile,
    task: TaskName = None,
    text: str | None = None,
    version: str | None = None,
    index: int | None = None,
    expect: str | None = None,
    changes: list[TaskChange] | None = None,
    force: bool = False,
) -> TasksUpdated:
    """Reword a task or backlog item, or several with changes. Markers in text are set, others stay, an empty
    one such as [needs:] is dropped; with only markers, the words stay."""
    if changes is not None and (task, text, index, expect) != (None, None, None, None):
        raise InvalidArgument(
            "changes does not go with task, text, index or expect.", "Put that change into changes as well."
        )
    if changes is None:
        if text is None:
            raise InvalidArgument(
                "There is no text to write.", "Pass text with task or index, or pass changes."
            )
        changes = [TaskChange(text, task, index, expect)]
    wanted = [selectors(each.task, each.index, each.expect)[0] for each in batch("changes", changes)]
    texts = [text_arguments.task_text(each.text) for each in changes]

    def change(edit: Edit) -> Selection:
        selection = Selection(plan, edit, version, wanted)
        for task, (words, markers) in zip(selection.tasks, texts, strict=True):
            if words:
                edit.rewrite(task, _worded(edit.line(task), words))
            edit.mark(task, markers | plan.agent_marker)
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
        selection = Selection(plan, edit, version, wanted)
        edit.subjects = selection.tasks
        for each in selection.tasks:
            edit.remove(each)
        return selection

    return tasks_updated(plan, plan.edit("remove_task", change, force=force), "removed")


def new_line(file: PlanFile, text: str, mark: str | None) -> TaskLine:
    words, markers = text_arguments.task_text(text)
    if not words:
        raise InvalidArgument("text has markers but no words.", "Say what the task is before its markers.")
    return _worded(TaskLine(mark=mark), words).with_markers(markers | file.agent_marker)


def _worded(line: TaskLine, words: str) -> TaskLine:
    return line.with_words(words if line.mark else positions.inert(words))
