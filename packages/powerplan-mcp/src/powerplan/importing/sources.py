"""Telling from a file's content, or from what a folder holds, which tracker wrote it."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from powerplan.importing.backlog_md import named_folder, read_backlog
from powerplan.importing.beads import read_beads
from powerplan.importing.documents import read_document
from powerplan.importing.fields import BadExport, Fields, bad
from powerplan.importing.github import read_github
from powerplan.importing.model import Export
from powerplan.importing.ralph import are_stories, read_ralph, stories_key
from powerplan.importing.task_master import has_tasks, read_task_master
from powerplan.importing.text import as_text, read_text

_SOURCES = (
    "Pass the output of `bd export` or `gh issue list --json`, "
    "task-master's tasks.json, "
    "ralph's prd.json, a Backlog.md folder, or a plan in Markdown."
)
_FILES = (
    ".beads/issues.jsonl",
    "issues.jsonl",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "tasks.json",
)
_RALPH_FILES = ("prd.json", "scripts/ralph/prd.json")
_BACKLOG_CONFIG = "backlog.config.yml"
_MOST_BROKEN_LINES = 100
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_CONTENT = re.compile(r"\S")
_JSON_START = re.compile(r'\s*(?:\Z|\{|\[\s*[\[\]{"]|<<<<<<<)')
_RECORD_ON_ONE_LINE = re.compile(r'(?m)^\{(?=.*"id").*\} *$')


def read_source(source: Path | bytes, now: float) -> Export:
    if isinstance(source, bytes):
        export = _read_text(as_text(source, "The input"), "The input", now)
    elif not source.exists():
        raise bad(str(source), "there is no such file or folder", _SOURCES)
    else:
        export = _read_folder(source, now) if source.is_dir() else _read_file(source, now)
    if export.unreadable and not export.issues:
        raise bad(*export.unreadable[0].rsplit(": ", 1))
    for issue in export.issues:
        issue.needs += [
            twin for need in issue.needs for twin in export.twins.get(need, ()) if twin != issue.id
        ]
    return export


def _read_file(path: Path, now: float) -> Export:
    return _read_text(read_text(path), str(path), now)


def _read_text(text: str, name: str, now: float) -> Export:
    if _JSON_START.match(text) or name.endswith((".json", ".jsonl")):
        return _read_json(text, name, now)
    return read_document(text, name)


def _read_folder(folder: Path, now: float) -> Export:
    """Read a tracker's own folder, or find its files in the project's."""
    files = [path for name in _FILES if (path := folder / name).is_file()]
    names = (named_folder(folder / _BACKLOG_CONFIG) or "backlog", ".backlog", ".")
    backlogs = [each for name in names if _is_backlog(each := folder / name)][:1]
    if not (files or backlogs):
        files = [path for name in _RALPH_FILES if (path := folder / name).is_file()] or _github_files(folder)
    if len(found := files + backlogs) != 1:
        problem = f"it holds both {found[0]} and {found[1]}" if found else "it holds no tracker's files"
        raise bad(str(folder), problem, "Name one of them." if found else _SOURCES)
    if files:
        return _read_file(files[0], now)
    (backlog,) = backlogs
    configs = (backlog / "config.yml", folder / _BACKLOG_CONFIG, backlog.absolute().parent / _BACKLOG_CONFIG)
    return read_backlog(backlog, next((each for each in configs if each.is_file()), configs[0]))


def _github_files(folder: Path) -> list[Path]:
    """The files that look like the output of `gh`, which may have any name."""
    found = []
    for path in sorted(folder.glob("*.json")):
        with suppress(BadExport, OSError):
            text = read_text(path)
            if _LIST_OF_OBJECTS.match(text) and all(
                f'"{key}"' in text for key in ("number", "title", "state")
            ):
                found.append(path)
    return found


def _is_backlog(folder: Path) -> bool:
    return any(any(folder.glob(f"{place}/*-[0-9]*.md")) for place in ("tasks", "completed", "drafts"))


def _read_json(text: str, name: str, now: float) -> Export:
    values, broken_lines = _values(text, name)
    if not values or values[0][1] == []:
        raise bad(name, "it holds no issues", _SOURCES)
    first = values[0][1]
    if len(values) == 1 and are_stories(first):
        return read_ralph(Fields({"stories": first}, name), "stories")
    if len(values) == 1 and (key := stories_key(first)):
        return read_ralph(Fields(first, name), key)
    if any(isinstance(value, dict) and value.keys() & {"id", "_type", "title"} for _, value in values):
        return read_beads(
            [Fields(value, f"{name}, line {line}") for line, value in values], broken_lines, now
        )
    if all(isinstance(value, list) for _, value in values):
        return _read_listing([each for _, value in values if isinstance(value, list) for each in value], name)
    if (
        not isinstance(first, dict)
        or "schemaVersion" in first
        or not any(map(has_tasks, (first, *first.values())))
    ):
        raise bad(name, "it is JSON, but no export of a known tracker", _SOURCES)
    if len(values) > 1:
        raise bad(f"{name}, line {values[1][0]}", "more follows the end of the tasks")
    return read_task_master(first, name)


def _read_listing(items: list[object], name: str) -> Export:
    records = [Fields(each, f"{name}, item {nth}") for nth, each in enumerate(items, 1)]
    if "issue_type" in records[0]:
        problem = "it is a listing of beads, which may lack issues and links"
        raise bad(name, problem, "Pass the output of `bd export`.")
    return read_github(records, name)


def _values(text: str, name: str) -> tuple[list[tuple[int, object]], list[str]]:
    """Each JSON value, with the line where it starts; and what is wrong with each broken line of records."""
    # Ids come as numbers too: 2.10 is not 2.1, and 2.0 is 2.
    decoder = json.JSONDecoder(parse_float=lambda number: number.removesuffix(".0"))
    values: list[tuple[int, object]] = []
    broken_lines: list[str] = []
    line, counted, end = 1, 0, 0
    while found := _CONTENT.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, counted)
            values.append((line, value))
        except json.JSONDecodeError as error:
            place = f"{name}, line {error.lineno}, column {error.colno}"
            problem = f"it is not JSON ({error.msg.removesuffix(' at')})"
            if text.startswith("<<<<<<<", error.pos):
                raise bad(place, "a merge conflict is unresolved") from None
            has_a_record_a_line = broken_lines or _RECORD_ON_ONE_LINE.search(text)
            if not has_a_record_a_line or len(broken_lines) == _MOST_BROKEN_LINES:
                raise bad(place, problem) from None
            broken_lines.append(f"{name}, line {line}: {problem}")
            end = text.find("\n", counted) + 1 or len(text)
        except (ValueError, RecursionError):
            raise bad(f"{name}, line {line}", "a number is too long, or values are nested too deep") from None
    if broken_lines and not any(isinstance(value, dict) and "id" in value for _, value in values):
        raise bad(*broken_lines[0].rsplit(": ", 1))
    return values, broken_lines
