"""Backlog.md: a folder with a Markdown file for each task."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from powerplan.importing.fields import Fields, add_criteria, bad, set_priority
from powerplan.importing.model import Export, Issue, State
from powerplan.importing.text import read_text

MOST_FRONT_MATTER = 100_000
MOST_NESTING = 200

_PLACES: dict[str, State | None] = {
    "tasks": None,
    "completed": "done",
    "drafts": "deferred",
    "archive/tasks": "dropped",
    "archive/drafts": "dropped",
}
_STATUSES = ["to do", "in progress", "done"]
# This loader leaves every value as text, so that 2.10 is not 2.1 and "No" is not false.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*(\n.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_PEOPLE = re.compile(r"(?m)^(?:assignee|reporter):.*(?:\n *- .*)*")
_BARE_NAME = re.compile(r"(?<=[ \[,])@[\w.-]+(?= *(?:[,\]\n]|$))")
_NESTING = re.compile(r"[\[{]|[-?:] +(?=[-?:] )")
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
    settings = _fields(read_text(config), str(config)) if config.is_file() else Fields({}, "")
    statuses = [each.lower() for each in settings.texts("statuses")] or _STATUSES
    prefix = settings.word("task_prefix") or "task"
    export = Export("Backlog.md", "backlog")
    milestones = {
        record.word("id"): record.text("title")
        for place in ("archive/milestones", "milestones")
        for record, _ in _files(folder / place, export)
    }
    issues: dict[str, tuple[Issue, Fields]] = {}
    for place, state in _PLACES.items():
        for record, body in sorted(_files(folder / place, export), key=lambda each: _position(each[0])):
            issue = _issue(record, body, state, statuses)
            issue.note("milestone", milestones.get(record.word("milestone")) or record.text("milestone"))
            while (key := _key(issue.id, prefix)) in issues:
                if state != "dropped":
                    raise bad(record.place, f"{issue.id} is also the id of {issues[key][1].place}")
                issue.id += "-archived"  # Its id was given out again.
            issues[key] = issue, record
            export.issues.append(issue)

    def id_of(name: str) -> str:
        known = issues.get(_key(name, prefix))
        return known[0].id if known else name

    for issue, record in issues.values():
        issue.needs = [id_of(each) for each in record.texts("dependencies")]
        issue.parent = id_of(record.text("parent_task_id").strip()) or None
        record.report_unread(export, issue.id, ("subtasks",))
    for place in ("milestones", "docs", "decisions"):
        for path in _markdown_in(folder / place):
            export.leave_out(f"the text of a file in {place}/", path.name)
    return export


def named_folder(config: Path) -> str:
    """The one that a project's `backlog.config.yml` names, if any."""
    return _fields(read_text(config), str(config)).text("backlog_directory") if config.is_file() else ""


def _markdown_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("**/*.[mM][dD]") if not path.name.startswith("."))


def _files(folder: Path, export: Export) -> Iterator[tuple[Fields, str]]:
    for path in _markdown_in(folder):
        text = read_text(path)
        if found := _FRONT_MATTER.match(text):
            yield _fields(found[1], str(path)), text[found.end() :]
        elif re.match(r"\w+-[0-9]", path.name):
            raise bad(f"{path}, line 1", "it has no front matter between two lines of ---")
        else:
            export.leave_out("a file that is no task", path.name)


def _fields(text: str, place: str) -> Fields:
    if len(text) > MOST_FRONT_MATTER or len(_NESTING.findall(text)) > MOST_NESTING:
        raise bad(place, f"its YAML has over {MOST_FRONT_MATTER:,} characters or {MOST_NESTING} brackets")
    # Backlog.md takes `assignee: @ada`, which YAML does not.
    text = _PEOPLE.sub(lambda people: _BARE_NAME.sub(r"'\g<0>'", people[0]), text)
    try:
        values = yaml.load(text, _LOADER) or {}
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise bad(place + line, f"it is not YAML ({error.problem})") from None
    except (yaml.YAMLError, RecursionError):
        raise bad(place, "its YAML has a control character, or is nested too deep") from None
    if isinstance(values, dict):
        values = {key: value for key, value in values.items() if value not in ("null", "~")}
    return Fields(values, place)


def _key(id: str, prefix: str) -> str:
    """`TASK-007`, `task-7` and `7` are one."""
    key = re.sub(r"(?<![0-9])0+(?=[0-9])", "", id.lower())
    return f"{prefix}-{key}" if key[:1].isdigit() else key


def _position(record: Fields) -> tuple[bool, float, list[int]]:
    ordinal = record.number("ordinal")
    return ordinal is None, ordinal or 0, [int(each) for each in re.findall("[0-9]{1,9}", record.text("id"))]


def _issue(record: Fields, body: str, state: State | None, statuses: list[str]) -> Issue:
    status = record.word("status") or statuses[0]
    # A task is ready there in whatever column, short of the last.
    state = state or ("done" if status in (statuses[-1], "done") else "open")
    issue = Issue(record.required("id"), record.required("title"), state)
    issue.labels = record.texts("labels")
    issue.is_epic = record.word("type") == "epic"
    issue.is_own_work = record.word("type") not in ("", "epic")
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
    """By their captions. Between a part's two comments, a heading is only text."""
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
