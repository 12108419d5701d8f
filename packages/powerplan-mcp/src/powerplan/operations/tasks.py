"""Adding, changing and removing tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from planwork_core.errors import InvalidArgument
from powerplan.edits import positions
from powerplan.markdown.task_line import TaskLine
from powerplan.operations import text_arguments
from powerplan.operations.results import PlanUpdated, TasksUpdated, plan_updated, tasks_updated
from powerplan.operations.task_arguments import Selection, Selector, TaskName, batch, selectors
from powerplan.plan.lookup import find_section
from powerplan.plan.model import Task
from powerplan.plan.order.solved import order_of
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.plan_file import Edit, PlanFile, Result

MOST_NEW_TASKS = 100_000


class TasksAdded(PlanUpdated):
    version: str
    added: int
    tasks: list[TaskRow]


@dataclass(frozen=True)
class TaskChange:
    text: str
    task: str | None = None
    index: int | None = None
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
    plan.session.shown.saw_tasks(plan.location, result.outcome.added)
    reply = plan_updated(plan, result, f"added {len(rows)} task(s)")
    return {**reply, "version": version, "added": len(rows), "tasks": rows}


def complete_task(
    plan: PlanFile,
    task: TaskName = None,
    version: str | None = None,
    index: int | None = None,
    tasks: list[str] | None = None,
    indexes: list[int] | None = None,
    expect: str | None = None,
    force: bool = False,
) -> TasksUpdated:
    """Tick tasks. Name them by task, tasks, or version with index or indexes. Ends any claim."""

    def tick(edit: Edit, task: Task) -> None:
        if task.mark is None:
            raise InvalidArgument(
                f"{task.id} is a backlog item without a box.",
                "Promote it with move_task, or use remove_task.",
            )
        _tick(edit, task, plan.agent_marker)

    wanted = selectors(task, index, expect, tasks, indexes)
    result = change_each(plan, "complete_task", version, wanted, tick, force, _tick_finished_containers)
    return tasks_updated(plan, result, "completed")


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

    def untick(edit: Edit, task: Task) -> None:
        edit.mark(task, _cleared_status(task) | plan.agent_marker)
        if task.done or task.mark == "-":
            edit.rewrite(task, edit.line(task)._replace(mark=" "))
        edit.reopened.append(task.id)

    wanted = selectors(task, index, expect, tasks, indexes)
    return tasks_updated(plan, change_each(plan, "reopen_task", version, wanted, untick, force), "reopened")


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
    if changes is None:
        if text is None:
            raise InvalidArgument(
                "There is no text to write.", "Pass text with task or index, or pass changes."
            )
        changes = [TaskChange(text, task, index, expect)]
    wanted = [selectors(each.task, each.index, each.expect)[0] for each in batch("changes", changes)]
    texts = [text_arguments.task_text(each.text) for each in changes]

    def change(edit: Edit) -> Selection:
        selection = Selection(plan, edit.plan, version, wanted)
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
    return tasks_updated(
        plan, change_each(plan, "remove_task", version, wanted, Edit.remove, force), "removed"
    )


def new_line(file: PlanFile, text: str, mark: str | None) -> TaskLine:
    words, markers = text_arguments.task_text(text)
    if not words:
        raise InvalidArgument("text has markers but no words.", "Say what the task is before its markers.")
    return _worded(TaskLine(mark=mark), words).with_markers(markers | file.agent_marker)


def change_each(
    file: PlanFile,
    operation: str,
    version: str | None,
    wanted: Sequence[Selector],
    change_one: Callable[[Edit, Task], None],
    force: bool,
    afterwards: Callable[[Edit, Sequence[Task]], None] | None = None,
) -> Result[Selection]:
    def change(edit: Edit) -> Selection:
        selection = Selection(file, edit.plan, version, wanted)
        for task in selection.tasks:
            change_one(edit, task)
        if afterwards:
            afterwards(edit, selection.tasks)
        edit.subjects = selection.tasks
        return selection

    return file.edit(operation, change, force=force)


def _tick(edit: Edit, task: Task, signature: dict[str, str]) -> None:
    edit.mark(task, _cleared_status(task) | signature)
    if not task.done:
        edit.rewrite(task, edit.line(task)._replace(mark="x"))


def _tick_finished_containers(edit: Edit, ticked: Sequence[Task]) -> None:
    """Only for claimed tasks: a plain tick changes one byte."""
    claimed = [task for task in ticked if task.id in edit.claims.held and (task.parent or task.item.label)]
    done = {task.position for task in ticked}
    for task in claimed if any("." in (task.item.label or "") for task in claimed) else ():
        order = order_of(edit.plan)
        box = order.box(task)
        while box and (box := box.parent) and box.role == "container":
            if any(
                link.source == "nesting" and link.target not in done
                for link in order.open_links(box.position)
            ):
                break
            done.add(box.position)
            _tick(edit, edit.plan.entries.at(box.position), {})


def _cleared_status(task: Task) -> dict[str, str]:
    return {"status": ""} if task.markers.status else {}


def _worded(line: TaskLine, words: str) -> TaskLine:
    return line.with_words(words if line.mark else positions.inert(words))
