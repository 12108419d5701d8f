"""Moving tasks: within an iteration, between iterations, and to and from the backlog."""

from typing import Annotated

from planwork_core.errors import InvalidArgument
from powerplan.edits import positions
from powerplan.edits.positions import Spot
from powerplan.operations import text_arguments
from powerplan.operations.add import drop_placeholder, new_line
from powerplan.operations.results import TasksUpdated, Written, tasks_updated, written
from powerplan.operations.task_arguments import Selection, TaskName, batch, selectors
from powerplan.plan.lookup import find_section, find_sections, find_task
from powerplan.plan.model import Section, Task
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile

BACKLOG_HEADING = "## Future (Backlog)"


class BacklogAdded(Written):
    added: int
    backlog: list[TaskRow]


class Deferred(TasksUpdated):
    backlog: list[TaskRow]


def add_to_backlog(
    plan: PlanFile, text: str | None = None, texts: list[str] | None = None, checkbox: bool = False
) -> BacklogAdded:
    """Note work for later: one text, or several texts."""
    if (text is None) == (texts is None):
        raise InvalidArgument("Pass either text or texts.", "text is one item; texts is a list of them.")
    entries = [text] if text is not None else batch("texts", texts or [])
    lines = [new_line(plan, each, " " if checkbox else None) for each in entries]
    result = plan.edit("add_to_backlog", lambda edit: edit.add(_end_of_backlog(edit), lines))
    rows = [task_row(task) for task in result.outcome.added]
    return {
        **written(plan, result, f"added {len(rows)} backlog item(s)"),
        "added": len(rows),
        "backlog": rows,
    }


def defer_task(
    plan: PlanFile,
    task: TaskName = None,
    version: str | None = None,
    index: int | None = None,
    tasks: list[str] | None = None,
    indexes: list[int] | None = None,
    expect: str | None = None,
    reason: str | None = None,
    force: bool = False,
) -> Deferred:
    """Move tasks to the backlog, noting where from and why. Name them as in complete_task."""
    wanted = selectors(task, index, expect, tasks, indexes)
    why = text_arguments.joined("reason", reason)

    def change(edit: Edit) -> Selection:
        selection = Selection(edit, version, wanted)
        spot = _end_of_backlog(edit)
        inside = {nested for each in selection.tasks for nested in edit.plan.nested_in(each)}
        for nth, each in enumerate(each for each in selection.tasks if each not in inside):
            if each.section.kind == "backlog":
                raise InvalidArgument(f"{each.id} is in the backlog already.", "move_task reorders it.")
            line = edit.line(each).with_markers(plan.agent_marker)
            note = f"(deferred from {each.section.version}{f': {why}' if why else ''})"
            words = f"{line.all_words} {note}".lstrip()
            edit.rewrite(each, line._replace(mark=None, star="").with_words(positions.inert(words)))
            edit.move(each, spot.nth(nth))
        edit.subjects = selection.tasks
        return selection

    result = plan.edit("defer_task", change, force=force)
    backlog = [task_row(each) for each in result.outcome.added if not each.parent]
    reply = tasks_updated(plan, result, "deferred")
    for row, was in zip(reply["tasks"], result.value.tasks, strict=True):
        row["text"], row["done"] = was.text, was.done
    return {**reply, "backlog": backlog}


def move_task(
    plan: PlanFile,
    task: str,
    version: Annotated[str | None, "Where to; at its end by default"] = None,
    before: TaskName = None,
    after: TaskName = None,
    force: bool = False,
) -> TasksUpdated:
    """Reorder a task, move it to another iteration, or promote a backlog item. It keeps its id."""
    if (before and after) or not (version or before or after):
        raise InvalidArgument("Say where the task goes.", "Pass version, or one of before and after.")

    def change(edit: Edit) -> Task:
        moved = find_task(edit.plan, task)
        section, spot = _destination(edit, moved, version, before, after)
        if moved.mark is None and (section.kind != "backlog" or spot.margin):
            edit.rewrite(moved, edit.line(moved)._replace(mark=" "))
        edit.move(moved, spot)
        if moved.section is not section:
            drop_placeholder(edit, section)
        edit.subjects, edit.summary = [moved], f"{moved.words[:100]} → {section.version}"
        return moved

    result = plan.edit("move_task", change, force=force)
    moved = result.outcome.now(result.value)
    row = task_row(moved, placed=True)
    return {
        **written(plan, result, "moved 1 task(s)"),
        "version": moved.section.id,
        "updated": 1,
        "tasks": [row],
    }


def _destination(
    edit: Edit, moved: Task, version: str | None, before: str | None, after: str | None
) -> tuple[Section, Spot]:
    plan = edit.plan
    if neighbour := before or after:
        other = find_task(plan, neighbour, find_sections(plan, version) if version else ())
        if moved.bullet <= other.bullet < moved.end:
            raise InvalidArgument(
                f"{moved.id} cannot go beside itself or a task in it.", "Name another task."
            )
        return other.section, (positions.before_task if before else positions.after_task)(plan, other)
    section = find_section(plan, version or "")
    return section, positions.end_of_section(plan, section)


def _end_of_backlog(edit: Edit) -> Spot:
    plan = edit.plan
    if plan.backlogs:
        return positions.end_of_section(plan, plan.backlogs[0])
    end = len(plan.source)
    edit.insert_paragraph(end, [BACKLOG_HEADING], headings=1)
    return Spot(end, bullet=positions.usual_bullet(plan))
