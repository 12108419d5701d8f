"""Adding tasks."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from planwork_core.errors import InvalidArgument
from powerplan.edits import positions
from powerplan.edits.notes import note_lines
from powerplan.errors import NotFound
from powerplan.markdown.ids import made_up_id
from powerplan.markdown.items import leading_label
from powerplan.markdown.task_line import TaskLine
from powerplan.operations import text_arguments
from powerplan.operations.results import PlanUpdated, plan_updated
from powerplan.operations.task_arguments import TaskName, batch
from powerplan.plan.lookup import find_section, find_sections, find_task
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.order.boxes import PLACEHOLDER
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile

MOST_NEW_TASKS = 100_000

Notes = Annotated[list[str] | None, "Lines under it; [ ] starts a checklist item"]


class TasksAdded(PlanUpdated):
    version: str
    added: int
    tasks: list[TaskRow]


class NewTask(NamedTuple):
    line: TaskLine
    notes: Sequence[str]


def add_task(
    plan: PlanFile,
    version: str | None = None,
    text: str | None = None,
    done: bool = False,
    notes: Notes = None,
    parent: TaskName = None,
    needs: list[str] | None = None,
) -> TasksAdded:
    """Add a task to version (default: current) or parent. text may end in markers: [id: x] [needs: a, b]
    [excludes: c] [priority: P1] [cost: 2h] [value: 8] [chance: 0.7] [for: human] [tags: a] [files: src/*]."""
    if text is None:
        raise InvalidArgument("There is no text to write.", "Pass the task as text.")
    line, own_notes = _new_task(plan, text, done)
    if needs:
        in_text = [each.value for each in line.own_markers if each.key == "needs"]
        line = line.with_markers({"needs": text_arguments.marker_value("needs", [*in_text, *needs])})
    new = NewTask(line, [*own_notes, *text_arguments.lines("notes", notes or [])])
    return _add(plan, version, parent, [new]) | {"message": "plan updated"}


def add_tasks(
    plan: PlanFile, version: str | None = None, tasks: list[str] | None = None, done: bool = False
) -> TasksAdded:
    """Add several tasks as in add_task, all or none. Indented lines under a text are its notes."""
    texts = batch("tasks", tasks or (), MOST_NEW_TASKS)
    return _add(plan, version, None, [_new_task(plan, each, done) for each in texts])


def drop_placeholder(edit: Edit, destination: Section) -> Task | None:
    """A new plan's stand-in gives way to a real task, unless somebody has taken it up or written on it."""
    plan = edit.plan
    seeded = plan.iterations[0] if plan.iterations else None
    if destination.kind == "backlog" or not (seeded and seeded.version == "v0.1.0" and seeded.total):
        return None
    task = plan.entries[seeded.first]
    if (
        plan.text_between(task.bullet, task.end).strip() != f"- [ ] {PLACEHOLDER}"
        or task.id in edit.record.claims
    ):
        return None
    edit.remove(task)
    return task


def new_line(file: PlanFile, text: str, mark: str | None) -> TaskLine:
    words, markers = text_arguments.task_text(text)
    if not words:
        raise InvalidArgument("text has markers but no words.", "Say what the task is before its markers.")
    values = {key: text_arguments.changed_list(key, value, ()) for key, value in markers.items()}
    return worded(TaskLine(mark=mark), words).with_markers(values | file.agent_marker)


def worded(line: TaskLine, words: str) -> TaskLine:
    return line.with_words(words if line.mark else positions.inert(words))


def _new_task(file: PlanFile, text: str, done: bool) -> NewTask:
    first, notes = text_arguments.with_notes(text)
    return NewTask(new_line(file, first, "x" if done else " "), notes)


def _add(file: PlanFile, version: str | None, parent: str | None, tasks: list[NewTask]) -> TasksAdded:
    def change(edit: Edit) -> tuple[int, Task | None]:
        plan = edit.plan
        if parent:
            holder = find_task(plan, parent, find_sections(plan, version) if version else ())
            spot, first = positions.inside_task(plan, holder), holder.section.first
        else:
            holder, section = None, _destination(plan, version)
            spot, first = positions.end_of_section(plan, section), section.first
            if (dropped := drop_placeholder(edit, section)) and dropped.position < first:
                first -= 1
        lines = []
        for nth, (line, notes) in enumerate(tasks):
            dressed = spot.nth(nth).dress(_as_subtask(edit, line, holder) if holder else line)
            lines.append(str(dressed))
            lines += [
                (dressed.inner_margin + note).rstrip() for note in note_lines(notes, f"{spot.offset} {nth}")
            ]
        # A checklist holds boxes too.
        edit.insert(spot.offset, lines, tasks=len(tasks) if len(lines) == len(tasks) else None)
        return first, holder

    result = file.edit("add_task", change)
    first, holder = result.value
    added = [
        task for task in result.outcome.added if (task.parent and task.parent.id) == (holder and holder.id)
    ]
    rows = [task_row(task) for task in added]
    for row, task in zip(rows, added, strict=True):
        row["index"] = task.position - first + 1
    file.shown.saw_tasks(added)
    reply = plan_updated(file, result, f"added {len(rows)} task(s)")
    return {
        **reply,
        "version": added[0].section.id if version in (None, "", "current") else version,
        "added": len(rows),
        "tasks": rows,
    }


def _destination(plan: Plan, version: str | None) -> Section:
    if version and version.strip():
        return find_section(plan, version)
    if plan.current is None or plan.current.heading.phase == "closed":
        raise NotFound("No iteration is open to take it.", "Call create_iteration first, or pass version.")
    return plan.current


def _as_subtask(edit: Edit, line: TaskLine, parent: Task) -> TaskLine:
    """Give the line an id if it has no label or marker, or it would only be on its parent's checklist."""
    if parent.mark is None:
        raise InvalidArgument(
            f"{parent.id} is a backlog item without a box.", "Promote it with move_task first."
        )
    if leading_label(line.words) or any(each.key != "agent" for each in line.own_markers):
        return line
    ids = (
        f"{parent.id[:50]}-{made_up_id(parent.id, line.words, twin)[:4]}"
        for twin in range(len(edit.plan.ids) + 1)
    )
    return line.with_markers({"id": next(id for id in ids if id not in edit.plan.by_id)})
