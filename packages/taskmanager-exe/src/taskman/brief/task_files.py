"""Reading task files, written from our template, from the originals' or freehand."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskman.merge.conflict_markers import MARKERS
from taskman.paths import ARCHIVE

_SKIPPED = {"", *map(bytes.decode, MARKERS)}
_COMMENT = re.compile(r"<!--[^<]*?(?:<(?!!--)[^<]*?)*?-->")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_STATUS = re.compile(r"[-*\s]*status[*\s]*:[*\s]*(.+)", re.IGNORECASE)
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_OPEN_BOX = re.compile(r"\s*[-*+]\s+\[ \]\s+(.*)")
# At most a date or a symbol may follow: "done with the schema" is not finished.
_FINISHED = re.compile(r"(?:completed?|done|closed)[\W\d_]*", re.IGNORECASE)


class TaskFile(NamedTuple):
    file: str
    title: str
    status: str
    next_step: str
    attempts: list[str]
    """Oldest first."""
    has_open_boxes: bool

    @property
    def is_open(self) -> bool:
        return self.has_open_boxes or not _FINISHED.fullmatch(self.status)


def prose(path: Path) -> list[str]:
    """A file's lines, without comments, conflict markers and blank ones. A missing file has none."""
    with suppress(FileNotFoundError, IsADirectoryError):
        text = _COMMENT.sub("", path.read_text(encoding="utf-8-sig", errors="replace"))
        return [line for line in map(str.rstrip, text.split("\n")) if line not in _SKIPPED]
    return []


def read_tasks(root: Path) -> list[TaskFile]:
    """Those not archived, most recently changed first."""
    changed = {}
    for path in sorted(root.glob("tasks/[!_.]*.md")):
        with suppress(FileNotFoundError):
            changed[path] = path.stat().st_mtime
    return [_parse(root, path) for path in sorted(changed, key=changed.__getitem__, reverse=True)]


def slug_of(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2].removesuffix(".md").removeprefix("TASK_")


def find_task(root: Path, name: str) -> TaskFile | None:
    """By its slug or its file's name, in any case. Also in the archive."""
    paths = [path for folder in ("tasks", ARCHIVE) for path in sorted((root / folder).glob("*.md"))]
    alike = (path for path in paths if slug_of(path.name).casefold() == slug_of(name).casefold())
    path = min(alike, key=lambda path: slug_of(path.name) != slug_of(name), default=None)
    return _parse(root, path) if path else None


def _parse(root: Path, path: Path) -> TaskFile:
    lines = prose(path)
    title = next((heading[2] for line in lines[:3] if (heading := _HEADING.match(line))), "")
    status = next((found[1] for line in lines if (found := _STATUS.match(line))), "")
    boxes = [box[1] for line in lines if (box := _OPEN_BOX.match(line))]
    next_step = next(iter(_entries(_section(lines, "next"))), "") or next(iter(boxes), "")
    attempts = _entries(_section(lines, "attempts"))
    return TaskFile(
        file=path.relative_to(root).as_posix(),
        title=title.removeprefix("TASK:").strip(),
        status=status,
        next_step=next_step,
        attempts=attempts,
        has_open_boxes=bool(boxes),
    )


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
