"""Reading task files, written from our template, from the originals' or freehand."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskman.merge.conflict_markers import CLOSING, OPENING, SEPARATOR

_SKIPPED = {"", *map(bytes.decode, (OPENING, SEPARATOR, CLOSING))}
_COMMENT = re.compile(r"<!--[^<]*?(?:<(?!!--)[^<]*?)*?-->")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_STATUS = re.compile(r"[-*\s]*status[*\s]*:[*\s]*(.+)", re.IGNORECASE)
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_OPEN_BOX = re.compile(r"\s*[-*+]\s+\[ \]\s+(.*)")
_FINISHED = re.compile(r"(?:completed?|done|closed)\b", re.IGNORECASE)


class Task(NamedTuple):
    file: str
    title: str
    status: str
    next_step: str
    attempts: list[str]
    """Oldest first."""

    @property
    def is_open(self) -> bool:
        return not _FINISHED.match(self.status)


def prose(path: Path) -> list[str]:
    """A file's lines, without comments, conflict markers and blank ones. None if it is missing."""
    with suppress(FileNotFoundError, IsADirectoryError):
        text = _COMMENT.sub("", path.read_text(encoding="utf-8-sig", errors="replace"))
        return [line for line in map(str.rstrip, text.split("\n")) if line not in _SKIPPED]
    return []


def read_tasks(root: Path) -> list[Task]:
    """Those not archived, most recently changed first."""
    changed = {}
    for path in sorted(root.glob("tasks/[!_.]*.md")):
        with suppress(FileNotFoundError):
            changed[path] = path.stat().st_mtime
    return [_parse(path) for path in sorted(changed, key=changed.__getitem__, reverse=True)]


def _parse(path: Path) -> Task:
    lines = prose(path)
    title = next((heading[2] for line in lines[:3] if (heading := _HEADING.match(line))), "")
    status = next((found[1] for line in lines if (found := _STATUS.match(line))), "")
    boxes = (box[1] for line in lines if (box := _OPEN_BOX.match(line)))
    next_step = next(iter(_entries(_section(lines, "next"))), "") or next(boxes, "")
    attempts = _entries(_section(lines, "attempts"))
    return Task(f"tasks/{path.name}", title.removeprefix("TASK:").strip(), status, next_step, attempts)


def _section(lines: list[str], title: str) -> list[str]:
    """What stands under the headings that start with `title`."""
    found, level = [], 0
    for line in lines:
        heading = _HEADING.match(line)
        if heading and (not level or len(heading[1]) <= level):
            level = len(heading[1]) if heading[2].lower().startswith(title) else 0
        elif level:
            found.append(line)
    return found


def _entries(lines: list[str]) -> list[str]:
    """One line for each sub-heading with all under it, or else for each list item."""
    entries: list[list[str]] = []
    under_heading = False
    for line in lines:
        heading, bullet = _HEADING.match(line), _BULLET.match(line)
        under_heading = under_heading or bool(heading)
        if heading or not entries or (bullet and not under_heading):
            entries.append([])
        entries[-1].append(heading[2] if heading else line[bullet.end() if bullet else 0 :].strip())
    return [" ".join(parts) for parts in entries]
