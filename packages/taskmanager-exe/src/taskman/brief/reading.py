"""Reading the memory and the task files, written from our template, from the originals' or freehand."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskman.history.passages import cut, key_of
from taskman.merge.conflict_markers import MARKERS
from taskman.merge.files import text_lines
from taskman.merge.outline import LABEL, LIST_MARKER, TEXT, NoteTree, rank_of, title_of
from taskman.paths import ARCHIVE
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.starter_files import LASTING_MEMORY, RECENT_MEMORY, is_telling
from taskman.vcs.log import log

_SKIPPED = {"", *map(bytes.decode, MARKERS)}
_COMMENT = re.compile(r"<!--[^<]*?(?:<(?!!--)[^<]*?)*?-->")
_STATUS = re.compile(r"[-*\s]*status[*\s]*:[*\s]*(.+)", re.IGNORECASE)
_OPEN_BOX = re.compile(r"\s*[-*+]\s+\[ \]\s+(.*)")
# At most a date or a symbol may follow: "done with the schema" is not finished.
_FINISHED = re.compile(r"(?:completed?|done|closed)[\W\d_]*", re.IGNORECASE)
MEMORY = (LASTING_MEMORY, RECENT_MEMORY)
_DATED_CHANGES = 30
"""More than the brief has room for. Older lines follow from the end of each file."""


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
    outline = NoteTree([line.encode() for line in lines])
    title = next((line.lstrip("# ") for line in lines[:3] if 0 < rank_of(line.encode()) < LABEL), "")
    status = next((found[1] for line in lines if (found := _STATUS.match(line))), "")
    boxes = [box[1] for line in lines if (box := _OPEN_BOX.match(line))]
    return TaskFile(
        file=path.relative_to(root).as_posix(),
        title=title.removeprefix("TASK:").strip(),
        status=status,
        next_step=next(iter([*_entries(outline, "next"), *boxes]), ""),
        attempts=_entries(outline, "attempts"),
        has_open_boxes=bool(boxes),
    )


def _entries(outline: NoteTree, title: str) -> list[str]:
    """Under the headings that start with `title`: each sub-heading with all under it, or each list item."""
    entries: list[list[bytes]] = []
    for at, (line, rank) in enumerate(zip(outline.lines, outline.ranks, strict=True)):
        headings = (outline.lines[up] for up in outline.ancestors(at) if outline.ranks[up] < LABEL)
        is_under = [title_of(heading).lower().startswith(title) for heading in headings]
        if any(is_under):
            marker = LIST_MARKER.match(line) if rank == TEXT else None
            if rank < LABEL or not entries or (marker and is_under[0]):
                entries.append([])
            entries[-1].append(line.lstrip(b"# ") if rank < LABEL else line[marker.end() if marker else 0 :])
    return [b" ".join(map(bytes.strip, parts)).decode() for parts in entries]


def newest_memory(store: Store) -> list[tuple[str, str]]:
    """Each passage as the brief shows it, and its bare text."""
    files = (cut(text_lines(atomic_swap.read(store.root / name))) for name in MEMORY)
    passages = [each for file in files for each in file if each.opening[:1] != "#"][::-1]
    ages = _ages(store) if passages else {}
    passages.sort(key=lambda each: ages.get(each.opening, _DATED_CHANGES))
    return [
        (f"- ({each.heading}) {each.text}" if is_telling(each.heading) else f"- {each.text}", each.text)
        for each in passages
    ]


def _ages(store: Store) -> dict[str, int]:
    """For each line that was added lately, how many changes ago."""
    options = ("--patch", "--unified=0", "--no-merges", f"--max-count={_DATED_CHANGES}", "--ignore-missing")
    ages: dict[str, int] = {}
    for age, change in enumerate(log(store.git, *options, "HEAD", "--", *MEMORY)):
        ages = {key_of(row[1:]): age for row in change.changes.splitlines() if row[:1] == b"+"} | ages
    return ages
