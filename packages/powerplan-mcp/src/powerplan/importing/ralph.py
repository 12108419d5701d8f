"""ralph's `prd.json`: stories that a loop takes one after another, by priority."""

from __future__ import annotations

import math

from powerplan.importing.fields import Fields, add_criteria
from powerplan.importing.model import Export, SourceIssue
from powerplan.importing.sequence import id_from, keep_in_order, project_name, read_needs

_LISTS = ("userStories", "user_stories", "stories", "features", "tasks", "items")
_FINISHED = ("passes", "complete", "completed", "done")


def stories_key(content: object) -> str | None:
    """The key under which a JSON object has ralph's stories, if it does."""
    if not isinstance(content, dict):
        return None
    keys = (key for key in _LISTS if key in content)
    return next((key for key in keys if key == _LISTS[0] or are_stories(content[key])), None)


def are_stories(values: object) -> bool:
    records = [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []
    return any("passes" in each or {"description", "steps"} <= each.keys() for each in records)


def read_ralph(content: Fields, key: str) -> Export:
    name = content.text("branchName").removeprefix("ralph/") or content.text("description")
    export = Export("ralph", "ralph", project=project_name(name), waits_for_dropped=False)
    export.goal = content.text("description")
    declared = {}
    for record in sorted(content.each(key), key=_turn):
        if issue := _issue(record, export):
            declared[issue] = read_needs(record)
            record.add_to(export, issue, ("started", *_FINISHED))
    keep_in_order(declared)
    content.report_unread(export, "the file", ("project", "projectName"))
    return export


def _turn(record: Fields) -> float:
    """A priority in words, or none, leaves the story at its place in the file."""
    priority = record.text("priority").strip().upper().removeprefix("P")
    return int(priority[:9]) if priority.isdecimal() else math.inf


def _issue(record: Fields, export: Export) -> SourceIssue | None:
    description = record.text("description").strip()
    title = record.text("title").strip() or record.text("name").strip()
    if not title:
        title, _, description = description.partition("\n")
    if not title:
        export.skip(record.problem("it has no title"))
        return None
    is_done = any(map(record.flag, _FINISHED))
    issue = SourceIssue(
        record.text("id").strip() or id_from(export, title), title, "done" if is_done else "open"
    )
    record.keep_as_facts(issue, category="category")
    issue.add_text("", description)
    issue.add_text("Steps", record.lines("steps"))
    issue.add_text("Notes", record.lines("notes"))
    for key in ("acceptanceCriteria", "acceptance_criteria"):
        add_criteria(issue, "Acceptance criteria", record.lines(key))
    return issue
