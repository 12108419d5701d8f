"""Backlog.md: a folder with a Markdown file for each task."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from powerplan.importing.fields import BadExport, Fields, add_criteria, set_priority
from powerplan.importing.front_matter import FRONT_MATTER, read_yaml
from powerplan.importing.model import Export, SourceIssue, State
from powerplan.importing.text import read_text
from powerplan.markdown.headings import without_zeros
from powerplan.plan.order.numerals import numeric

_PLACES: dict[str, State | None] = {
    "tasks": None,
    "completed": "done",
    "drafts": "deferred",
    "archive/tasks": "dropped",
    "archive/drafts": "dropped",
}
_STATUSES = ["to do", "in progress", "done"]
_BOUND = re.compile(r"<!-- (?:SECTION:\w+|AC|DOD|COMMENTS):(BEGIN|END) -->")
_CRITERIA = ("acceptance criteria", "definition of done")
_CAPTIONS = (
    *_CRITERIA,
    "description",
    "implementation plan",
    "implementation notes",
    "final summary",
    "comments",
)


def read_backlog(folder: Path, config: Path) -> Export:
    settings = read_yaml(read_text(config), str(config)) if config.is_file() else Fields({}, "")
    statuses = [each.lower() for each in settings.texts("statuses")] or _STATUSES
    prefix = settings.word("task_prefix") or "task"
    export = Export("Backlog.md", "backlog")
    milestones = {
        record.word("id"): record.text("title")
        for place in ("archive/milestones", "milestones")
        for record, _ in _files(folder / place, export)
    }
    records: dict[SourceIssue, Fields] = {}
    ids: dict[str, str] = {}
    for place, state in _PLACES.items():
        for record, body in sorted(_files(folder / place, export), key=lambda each: _position(each[0])):
            issue = _issue(record, body, state, statuses)
            issue.note("milestone", milestones.get(record.word("milestone")) or record.text("milestone"))
            if not issue.id:
                export.skip(record.problem("it has no id"))
                continue
            while state == "dropped" and _key(issue.id, prefix) in ids:
                issue.id += "-archived"  # Its id was given out again.
            issue.id = ids.setdefault(_key(issue.id, prefix), issue.id)
            records[issue] = record
            export.add(issue)

    def id_of(name: str) -> str:
        return ids.get(_key(name, prefix), name)

    for issue, record in records.items():
        issue.needs = [id_of(each) for each in record.texts("dependencies")]
        issue.parent = id_of(record.text("parent_task_id").strip()) or None
        record.report(export, issue, ("subtasks",))
    for place in ("milestones", "docs", "decisions"):
        for path in _markdown_in(folder / place):
            export.leave_out(f"the text of a file in {place}/", path.name)
    return export


def named_folder(config: Path) -> str:
    """The folder that a project's `backlog.config.yml` names, if any."""
    return read_yaml(read_text(config), str(config)).text("backlog_directory") if config.is_file() else ""


def _markdown_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("**/*.[mM][dD]") if not path.name.startswith("."))


def _files(folder: Path, export: Export) -> Iterator[tuple[Fields, str]]:
    """The front matter and the body of each that can be read."""
    for path in _markdown_in(folder):
        if file := _read_file(path, export):
            yield file


def _read_file(path: Path, export: Export) -> tuple[Fields, str] | None:
    try:
        text = read_text(path)
        if found := FRONT_MATTER.match(text):
            return read_yaml(found[1], str(path)), text[found.end() :]
    except BadExport as error:
        export.skip(error.message.removesuffix("."))
        return None
    if re.match(r"\w+-[0-9]", path.name):
        export.skip(f"{path}, line 1: it has no front matter between two lines of ---")
    else:
        export.leave_out("a file that is no task", path.name)
    return None


def _key(id: str, prefix: str) -> str:
    """`TASK-007`, `task-7` and `7` are one."""
    key = without_zeros(id)
    return f"{prefix}-{key}" if key[:1].isdigit() else key


def _position(record: Fields) -> tuple[bool, float, tuple[int, ...]]:
    ordinal = record.number("ordinal")
    return ordinal is None, ordinal or 0, numeric(record.text("id"))


def _issue(record: Fields, body: str, state: State | None, statuses: list[str]) -> SourceIssue:
    status = record.word("status") or statuses[0]
    # A task is ready there in whatever column, short of the last.
    state = state or ("done" if status in (statuses[-1], "done") else "open")
    id = record.required("id")
    issue = SourceIssue(id, record.required("title") or id, state)
    issue.labels = record.texts("labels")
    issue.is_epic = record.word("type") == "epic"
    set_priority(issue, record.word("priority"))
    issue.note("status", status if status not in (statuses[0], "done") else "")
    record.keep_as_facts(issue, type="type", assignee="assignee", due="due_date", references="references")
    record.keep_as_facts(issue, documentation="documentation", modified="modified_files")
    for caption, text in _parts(body):
        if caption in _CRITERIA:
            add_criteria(issue, caption.capitalize(), text)
        else:
            issue.add_text(caption.capitalize() if caption != "description" else "", text)
    return issue


def _parts(body: str) -> list[tuple[str, str]]:
    """The parts of a body, with their captions. Between a part's two comments, a heading is only text."""
    parts: list[tuple[str, list[str]]] = [("", [])]
    is_inside = False
    for line in body.split("\n"):
        plain = " ".join(line.split())
        is_heading = not is_inside and line.startswith("##") and plain.startswith("## ")
        if bound := _BOUND.fullmatch(plain):
            is_inside = bound[1] == "BEGIN"
            if not is_inside:
                parts.append(("", []))
        elif is_heading and (caption := plain[3:].lower()) in _CAPTIONS:
            parts.append((caption, []))
        elif is_heading and parts[-1][0] in _CRITERIA:
            parts.append(("", [line]))
        else:
            parts[-1][1].append(line)
    return [(caption, "\n".join(lines)) for caption, lines in parts]
