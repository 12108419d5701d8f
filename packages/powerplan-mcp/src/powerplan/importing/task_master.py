"""task-master: a JSON object with a list of tasks for each tag."""

from __future__ import annotations

from collections.abc import Mapping

from powerplan.importing.fields import Fields, add_criteria, bad, set_priority
from powerplan.importing.model import Export, Issue, State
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
    places: dict[str, str] = {}

    def add(record: Fields, id: str, needs: list[str], parent: Issue | None = None) -> Issue:
        if places.setdefault(id, record.place) != record.place:
            raise bad(record.place, f"{id} is also the id of {places[id]}")
        issue = _issue(record, prefix + id)
        issue.needs = [prefix + each for each in needs]
        if record.word("status") not in _STATES:
            export.leave_out("an unknown status, so the task is not offered", issue.id)
        if parent:
            _put_under(parent, issue)
        issue.labels += [tag] if prefix else []
        export.issues.append(issue)
        record.report_unread(export, issue.id, ("parentId", "parentTaskId"))
        return issue

    for task in content.each("tasks"):
        id, subtasks = task.required("id"), task.each("subtasks")
        parent = add(task, id, task.texts("dependencies"))
        own = [each.required("id").removeprefix(f"{id}.") for each in subtasks]
        siblings = set(own)
        for number, subtask in zip(own, subtasks, strict=True):
            named = subtask.texts("dependencies")
            needs = [f"{id}.{each}" if each in siblings and each != number else each for each in named]
            add(subtask, f"{id}.{number}", needs, parent)
    if content.inner("metadata").text("description"):
        export.leave_out("a tag's description", tag)


def _put_under(parent: Issue, subtask: Issue) -> None:
    """Only the subtasks of a task that is still to be done are offered there."""
    subtask.parent = parent.id
    if parent.state == "dropped" and not subtask.is_closed:
        subtask.state = "dropped"
    elif parent.state in ("done", "started") and subtask.state == "open":
        subtask.hold(f"{parent.id} is not pending")


def _issue(record: Fields, id: str) -> Issue:
    status = record.word("status")
    issue = Issue(id, record.required("title"), _STATES.get(status, "started"), labels=record.texts("tags"))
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
