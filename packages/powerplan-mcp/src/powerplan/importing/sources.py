"""Telling from a file's content, or from what a folder holds, which tracker wrote it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from powerplan.importing.beads import read_beads
from powerplan.importing.fields import BadExport, Fields, bad
from powerplan.importing.github import read_github
from powerplan.importing.model import Export
from powerplan.importing.task_master import has_tasks, read_task_master
from powerplan.importing.text import as_text, read_text

_SOURCES = (
    "Pass the output of `bd export` or `gh issue list --json`, "
    "task-master's tasks.json, or a Backlog.md folder."
)
_FILES = (
    ".beads/issues.jsonl",
    "issues.jsonl",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "tasks.json",
)
_BACKLOG_CONFIG = "backlog.config.yml"
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_CONTENT = re.compile(r"\S")


def read_source(source: Path | bytes, now: float) -> Export:
    if isinstance(source, bytes):
        return _read_json(as_text(source, "The input"), "The input", now)
    if not source.exists():
        raise bad(str(source), "there is no such file or folder", _SOURCES)
    return _read_folder(source, now) if source.is_dir() else _read_json(read_text(source), str(source), now)


def _read_folder(folder: Path, now: float) -> Export:
    """A tracker's own folder, or the project's."""
    from powerplan.importing.backlog_md import named_folder, read_backlog

    files = [path for name in _FILES if (path := folder / name).is_file()]
    names = (named_folder(folder / _BACKLOG_CONFIG) or "backlog", ".backlog", ".")
    backlogs = [each for name in names if _is_backlog(each := folder / name)][:1]
    if not (files or backlogs):
        files = _github_files(folder)
    if len(found := files + backlogs) != 1:
        problem = f"it holds both {found[0]} and {found[1]}" if found else "it holds no tracker's files"
        raise bad(str(folder), problem, "Name one of them." if found else _SOURCES)
    if files:
        return read_source(files[0], now)
    (backlog,) = backlogs
    configs = (backlog / "config.yml", folder / _BACKLOG_CONFIG, backlog.absolute().parent / _BACKLOG_CONFIG)
    return read_backlog(backlog, next((each for each in configs if each.is_file()), configs[0]))


def _github_files(folder: Path) -> list[Path]:
    """`gh` writes to its output, so its file may have any name."""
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
    values = list(_values(text, name))
    if not values or values[0][1] == []:
        raise bad(name, "it holds no issues", _SOURCES)
    first = values[0][1]
    if isinstance(first, dict) and first.keys() & {"id", "_type", "title"}:
        return read_beads([Fields(value, f"{name}, line {line}") for line, value in values], now)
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


def _values(text: str, name: str) -> Iterator[tuple[int, object]]:
    """Each JSON value, with the line where it starts."""
    # Ids come as numbers too: 2.10 is not 2.1, and 2.0 is 2.
    decoder = json.JSONDecoder(parse_float=lambda number: number.removesuffix(".0"))
    line, counted, end = 1, 0, 0
    while found := _CONTENT.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            place = f"{name}, line {error.lineno}, column {error.colno}"
            if text.startswith("<<<<<<<", error.pos):
                raise bad(place, "a merge conflict is unresolved") from None
            problem = f"it is not JSON ({error.msg.removesuffix(' at')})"
            if found[0] in "[{" or end:
                raise bad(place, problem) from None
            raise bad(place, problem, _SOURCES) from None
        except (ValueError, RecursionError):
            raise bad(f"{name}, line {line}", "a number is too long, or values are nested too deep") from None
        yield line, value
