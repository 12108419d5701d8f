"""The sections and tasks of one version of a plan."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, count
from typing import overload

from powerplan.markdown.blocks import Span
from powerplan.markdown.chapters import Chapter
from powerplan.markdown.headings import Kind
from powerplan.markdown.ids import is_hashed
from powerplan.markdown.items import Item, leading_label
from powerplan.markdown.markers import Markers
from powerplan.markdown.task_line import DONE_MARKS

_MOST_SCANS = 10


class Section:
    """A chapter at its place in a file. Offsets are into `Plan.source`."""

    __slots__ = (
        "chapter",
        "done",
        "end",
        "first",
        "heading",
        "id",
        "is_iteration",
        "line",
        "numbered_id",
        "spare",
        "start",
        "stop",
        "total",
    )

    def __init__(self, chapter: Chapter, start: int, line: int, first: int) -> None:
        self.chapter = chapter
        self.heading = heading = chapter.heading
        self.line = line
        self.start = start
        self.end = start + chapter.size
        self.first = first
        self.stop = first + len(chapter.items)
        """It holds `plan.entries[first:stop]`."""
        self.done = chapter.done
        self.total = chapter.total
        self.spare = chapter.spare
        self.is_iteration = heading.kind == "iteration"
        self.id = self.numbered_id = heading.name
        """Its name. Where several share one, it comes after its phase's label, or else has `#2` and so on."""

    @property
    def body(self) -> int:
        """Where the heading's last line ends."""
        return self.start + self.chapter.body

    @property
    def heading_span(self) -> Span:
        start, end = self.chapter.blocks[0].heading_span
        return self.start + start, self.start + end

    @property
    def goal(self) -> Span | None:
        goal = self.chapter.goal
        return (self.start + goal[0], self.start + goal[1]) if goal else None

    @property
    def kind(self) -> Kind:
        return self.heading.kind

    @property
    def version(self) -> str:
        return self.heading.name if self.kind == "iteration" else self.id

    @property
    def title(self) -> str:
        return self.heading.title

    @property
    def status(self) -> str | None:
        return self.heading.status

    @property
    def pending(self) -> int:
        """How many open boxes keep it open."""
        return self.total - self.done - self.spare

    @property
    def is_complete(self) -> bool:
        phase = self.heading.phase
        return not self.pending and (phase == "closed" or (phase is None and self.total > 0))

    def line_of(self, position: int) -> int:
        """The line of one of its entries."""
        nth = position - self.first
        return self.line + self.chapter.block_lines[nth] + self.chapter.items[nth].line

    def __repr__(self) -> str:
        return f"<Section {self.id!r} at line {self.line}>"


class Task:
    """A list item with a box, or a plain bullet in a backlog. Offsets are into `Plan.source`."""

    __slots__ = ("bullet", "id", "item", "parent", "position", "section")

    def __init__(self, id: str, section: Section, position: int) -> None:
        self.id = id
        self.section = section
        self.position = position
        """In `Plan.entries`."""
        self.item = section.chapter.items[position - section.first]
        self.bullet = section.start + section.chapter.bullets[position - section.first]
        self.parent: Task | None = None

    @property
    def words(self) -> str:
        """Its first line, without the bullet, box and markers."""
        return self.item.words

    @property
    def text(self) -> str:
        """Its words and its agent marker."""
        return self.item.text

    @property
    def markers(self) -> Markers:
        return self.item.markers

    @property
    def mark(self) -> str | None:
        return self.item.mark

    @property
    def done(self) -> bool:
        return self.item.mark in DONE_MARKS

    @property
    def is_open(self) -> bool:
        return self.item.mark is not None and self.item.mark not in DONE_MARKS

    @property
    def failed(self) -> bool:
        return self.item.markers.status == "failed" and not self.done

    @property
    def index(self) -> int:
        """Its place in its section, from 1."""
        return self.position - self.section.first + 1

    @property
    def line(self) -> int:
        return self.section.line_of(self.position)

    @property
    def end(self) -> int:
        """The offset past the last line that belongs to it, nested tasks included."""
        return self.bullet + self.item.size

    def __repr__(self) -> str:
        return f"<Task {self.id} {self.words!r} at line {self.line}>"


class Entries(Sequence[Task]):
    """Tasks and backlog items in the file's order. Each is made when first asked for: most calls need few."""

    def __init__(self, sections: list[Section], ids: list[str]) -> None:
        self._sections = sections
        self._ids = ids
        self._firsts = [section.first for section in sections]
        self._made: dict[int, Task] = {}

    @cached_property
    def items(self) -> list[Item]:
        return list(chain.from_iterable([section.chapter.items for section in self._sections]))

    def where(self, test: Callable[[Item], object]) -> list[Task]:
        return [self.at(position) for position in compress(count(), map(test, self.items))]

    def at(self, position: int) -> Task:
        task = self._made.get(position)
        if task is None:
            section = self._sections[bisect_right(self._firsts, position) - 1]
            task = Task(self._ids[position], section, position)
            if parent := task.item.parent:
                offset = task.bullet - section.start - task.item.bullet + parent.bullet
                nth = bisect_left(section.chapter.bullets, offset)
                task.parent = self.at(section.first + nth) if section.chapter.items[nth] is parent else None
            # Callers tell tasks apart by identity, so two threads must get the same one.
            task = self._made.setdefault(position, task)
        return task

    @overload
    def __getitem__(self, index: int) -> Task: ...
    @overload
    def __getitem__(self, index: slice) -> list[Task]: ...
    def __getitem__(self, index: int | slice) -> Task | list[Task]:
        positions = range(len(self._ids))[index]
        return self.at(positions) if isinstance(positions, int) else list(map(self.at, positions))

    def __iter__(self) -> Iterator[Task]:
        return map(self.at, range(len(self._ids)))

    def __len__(self) -> int:
        return len(self._ids)


class TasksById(Mapping[str, Task]):
    """Tasks by id. Most calls look up an id or two, for which a scan is quicker and smaller than an index."""

    def __init__(self, entries: Entries, ids: list[str], former: Callable[[], list[str]]) -> None:
        self._entries = entries
        self._former = former
        self._ids = ids
        self._scans = 0

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self._ids, count(), strict=False))

    @cached_property
    def _former_positions(self) -> dict[str, int]:
        return dict(zip(self._former(), count(), strict=False))

    def position(self, id: str) -> int | None:
        """The position of the task that has this id now."""
        self._scans += 1
        if self._scans > _MOST_SCANS:
            return self._positions.get(id)
        try:
            return self._ids.index(id)
        except ValueError:
            return None

    def __getitem__(self, id: str) -> Task:
        position = self.position(id)
        if position is None and (is_hashed(id) or leading_label(id) == id):
            position = self._former_positions.get(id)
        if position is None:
            raise KeyError(id)
        return self._entries.at(position)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)
