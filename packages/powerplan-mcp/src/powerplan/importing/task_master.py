"""task-master: a JSON object with a list of tasks for each tag."""

from __future__ import annotations

from collections.abc import Mapping

from powerplan.importing.fields import Fields, add_criteria, set_priority
from powerplan.importing.model import Export, SourceIssue, State
from powerplan.markdown.marker_values import hours

# As its `list --ready` has them.
_STATES: dict[str, State] = {
    "": "open",
    "pending": "open",
    "in-progress": "open",
    "review": "open",
    "done": "done",
    "completed": "done",
    "cancelled": "dropped",
    "deferred": "deferred",
    "blocked": "deferred",
}
_TEXTS = {"description": "", "details": "Details", "testStrategy": "Test strategy"}
_MAIN_TAG = "master"


def has_tasks(value: object) -> bool:
    return isinstance(value, dict) and "tasks" in value


def read_task_master(content: Mapping[str, object], name: str) -> Export:
    export = Export("task-master", "tm", inherits=True, waits_for_dropped=False)
    is_untagged = isinstance(content.get("tasks"), list)
    for tag, value in ({_MAIN_TAG: content} if is_untagged else content).items():
        if has_tasks(value):
            _read_tag(export, tag, Fields(value, name if is_untagged else f"{name}, {tag}"))
        else:
            export.leave_out("an entry with no tasks", tag)
    return export


def _read_tag(export: Export, tag: str, content: Fields) -> None:
    prefix = "" if tag == _MAIN_TAG else f"{tag}-"

    def add(record: Fields, id: str, needs: list[str], parent: SourceIssue | None = None) -> SourceIssue:
        issue = _issue(record, prefix + id)
        issue.needs = [prefix + each for each in needs]
        if record.word("status") not in _STATES:
            export.leave_out("an unknown status, so the task is not offered", issue.id)
        if parent:
            _put_under(parent, issue)
        issue.labels += [tag] if prefix else []
        record.add_to(export, issue, ("parentId", "parentTaskId", "subtasks"))
        return issue

    def with_ids(records: list[Fields]) -> list[Fields]:
        for record in (each for each in records if not each.text("id").strip()):
            export.skip(record.problem("it has no id"))
        return [each for each in records if each.text("id").strip()]

    for task in with_ids(content.each("tasks")):
        id = task.required("id")
        parent = add(task, id, task.texts("dependencies"))
        subtasks = with_ids(task.each("subtasks"))
        if not subtasks and any(key == "subtasks" for key, _ in task.faults()):
            export.skip(task.problem("its subtasks cannot be read"))
        own = [each.required("id").removeprefix(f"{id}.") for each in subtasks]
        siblings = set(own)
        for number, subtask in zip(own, subtasks, strict=True):
            named = subtask.texts("dependencies")
            needs = [f"{id}.{each}" if each in siblings and each != number else each for each in named]
            add(subtask, f"{id}.{number}", needs, parent)
    if content.inner("metadata").text("description"):
        export.leave_out("a tag's description", tag)


def _put_under(parent: SourceIssue, subtask: SourceIssue) -> None:
    """Only the subtasks of a task that is still to be done are offered there."""
    subtask.parent = parent.id
    if parent.state == "dropped" and not subtask.is_closed:
        subtask.state = "dropped"
    elif parent.state in ("done", "started") and subtask.state == "open":
        subtask.hold(f"{parent.id} is not pending")


def _issue(record: Fields, id: str) -> SourceIssue:
    status = record.word("status")
    title = record.required("title") or id
    issue = SourceIssue(id, title, _STATES.get(status, "started"), labels=record.texts("tags"))
    issue.note("status", status if status != "pending" and not issue.is_closed else "")
    set_priority(issue, record.word("priority"))
    effort = record.text("effort").strip()
    if (estimate := hours(effort)) is not None:
        issue.minutes = estimate * 60
    else:
        issue.note("effort", effort)
    record.keep_as_facts(issue, assignee="assignee", complexity="complexity")
    for file in record.each("relevantFiles"):
        issue.note(file.word("action") or "file", f"{file.text('path')} {file.text('description')}")
    for key, caption in _TEXTS.items():
        issue.add_text(caption, record.lines(key))
    add_criteria(issue, "Acceptance criteria", record.lines("acceptanceCriteria"))
    return issue
