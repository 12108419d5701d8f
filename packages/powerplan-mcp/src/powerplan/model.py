"""A plan as it was read: its bytes, sections and tasks. None of it changes once `parse` has returned."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

from powerplan.markdown.blocks import Item, Span
from powerplan.markdown.headings import Heading, Kind
from powerplan.markdown.lines import TaskLine
from powerplan.markdown.markers import Markers
from powerplan.markdown.reuse import Blocks

Derived = TypeVar("Derived")

_START = attrgetter("start")
_BULLET = attrgetter("bullet")
_CURRENT_ROW = re.compile(rb"(?im)^\|[ \t*`]*v?([0-9][\w.-]*)[ \t*`]*\|[^|\n]*\*\*current\*\*")


class Section:
    """A heading and what it holds. An iteration or a backlog takes in its subheadings; others stop at one."""

    __slots__ = (
        *("body", "done", "end", "first", "goal", "heading", "heading_span", "id", "is_iteration", "line"),
        *("start", "stop", "total"),
    )

    def __init__(self, heading: Heading, heading_span: Span, start: int, body: int, line: int, first: int):
        self.heading = heading
        self.heading_span = heading_span
        self.line = line
        self.start = start
        self.body = self.end = body
        self.first = self.stop = first
        """It holds `plan.entries[first:stop]`."""
        self.done = self.total = 0
        self.goal: Span | None = None
        self.is_iteration = heading.kind == "iteration"
        self.id = heading.name
        """Its name, with `#2` and so on where several share one."""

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
    def is_complete(self) -> bool:
        phase = self.heading.phase
        return self.done == self.total and (phase == "closed" or (phase is None and self.total > 0))

    def __repr__(self) -> str:
        return f"<Section {self.id!r} at line {self.line}>"


class Task:
    """A list item with a box, or a plain bullet in a backlog. Offsets are into `Plan.source`."""

    __slots__ = ("_block_line", "_block_start", "id", "item", "parent", "position", "section")

    id: str

    def __init__(
        self,
        item: Item,
        block_start: int,
        block_line: int,
        section: Section,
        parent: Task | None,
        position: int,
    ) -> None:
        self.item = item
        self._block_start = block_start
        self._block_line = block_line
        self.section = section
        self.parent = parent
        self.position = position
        """In `Plan.entries`."""

    @property
    def words(self) -> str:
        """Its first line, without the bullet, box and markers."""
        return self.item.words

    @property
    def text(self) -> str:
        """Its words and its agent marker."""
        item = self.item
        return f"{item.words} [agent: {item.markers.agent}]" if item.markers.agent else item.words

    @property
    def markers(self) -> Markers:
        return self.item.markers

    @property
    def mark(self) -> str | None:
        return self.item.mark

    @property
    def done(self) -> bool:
        return self.item.mark in ("x", "X")

    @property
    def is_open(self) -> bool:
        return self.item.mark not in ("x", "X", None)

    @property
    def failed(self) -> bool:
        return self.item.markers.status == "failed" and not self.done

    @property
    def index(self) -> int:
        """From 1 within its section."""
        return self.position - self.section.first + 1

    @property
    def line(self) -> int:
        return self._block_line + self.item.line

    @property
    def bullet(self) -> int:
        return self._block_start + self.item.bullet

    @property
    def end(self) -> int:
        """Past the last line that belongs to it, nested tasks included."""
        return self._block_start + self.item.end

    def __repr__(self) -> str:
        return f"<Task {self.id} {self.words!r} at line {self.line}>"


class Framing(NamedTuple):
    """What is taken off a file before it is read, and put back when it is written."""

    bom: bytes = b""
    final_newline: bool = True

    def around(self, source: bytes) -> bytes:
        return self.bom + (source if self.final_newline else source.removesuffix(b"\n").removesuffix(b"\r"))


class Plan:
    def __init__(
        self,
        data: bytes,
        source: bytes,
        framing: Framing,
        blocks: Blocks,
        sections: list[Section],
        entries: list[Task],
    ) -> None:
        self.data = data
        """The file's bytes."""
        self.source = source
        """The same without a BOM and with a final newline."""
        self.framing = framing
        self.blocks = blocks
        self.sections = sections
        """End to end they cover the file. The first holds what comes before any heading."""
        self.entries = entries
        """Tasks and backlog items, in the file's order."""
        self.ids = [task.id for task in entries]
        self._derived: dict[object, Any] = {}

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for task in self.entries if task.item.mark is not None]

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return dict(zip(self.ids, self.entries, strict=True))

    @cached_property
    def iterations(self) -> list[Section]:
        return [section for section in self.sections if section.is_iteration]

    @cached_property
    def backlogs(self) -> list[Section]:
        return [section for section in self.sections if section.heading.kind == "backlog"]

    @cached_property
    def progress(self) -> tuple[int, int]:
        """Tasks done, and all tasks."""
        return sum(each.done for each in self.sections), sum(each.total for each in self.sections)

    @property
    def title(self) -> str | None:
        titles = (each.heading.text for each in self.sections if each.heading.level == 1)
        return next((title for title in titles if not re.match(r"(?i)phase \d+:", title)), None)

    @cached_property
    def current(self) -> Section | None:
        """The iteration that is being worked on. One that was closed over open tasks never is."""
        possible = [each for each in self.iterations if each.heading.phase != "closed" or each.is_complete]
        if marked := [each for each in possible if each.heading.marked_current]:
            return next((each for each in marked if not each.is_complete), marked[-1])
        if named := self._version_in_status_table():
            for each in possible:
                if each.heading.version == named and each.heading.phase != "closed":
                    return each
        unfinished = [each for each in possible if not each.is_complete]
        if not unfinished:
            return possible[-1] if possible else None
        # A version heading at an odd level is mostly a write-up, not the next piece of work.
        levels = Counter(each.heading.level for each in self.iterations if each.heading.kind == "iteration")
        return max(unfinished, key=lambda each: (each.done < each.total, levels[each.heading.level]))

    def _version_in_status_table(self) -> str | None:
        rows = [
            row[1]
            for section in self.sections
            if section.heading.kind == "other"
            for row in _CURRENT_ROW.finditer(self.blocks.text, section.start, section.end)
            if not self.is_literal(row.start())
        ]
        return f"v{rows[-1].decode()}" if rows else None

    def derived(self, compute: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`compute(self, *arguments)`, worked out once. Callers must not change what they get."""
        key = (compute, *arguments)
        if key not in self._derived:
            self._derived[key] = compute(self, *arguments)
        return cast("Derived", self._derived[key])

    def tasks_in(self, section: Section) -> list[Task]:
        return self.entries[section.first : section.stop]

    def tasks_between(self, start: int, end: int) -> range:
        """The positions in `entries` of those whose bullet is in this range of `source`."""
        return range(
            bisect_left(self.entries, start, key=_BULLET), bisect_left(self.entries, end, key=_BULLET)
        )

    def nested_in(self, task: Task) -> list[Task]:
        """At any depth."""
        stop = task.position + 1
        while stop < len(self.entries) and self.entries[stop].bullet < task.end:
            stop += 1
        return self.entries[task.position + 1 : stop]

    def sections_between(self, start: int, end: int) -> list[Section]:
        """Those whose heading starts in this range of `source`."""
        first, stop = (bisect_left(self.sections, offset, lo=1, key=_START) for offset in (start, end))
        return self.sections[first:stop]

    def section_at(self, offset: int) -> Section:
        return self.sections[max(bisect_right(self.sections, offset, key=_START) - 1, 0)]

    def subsections(self, section: Section) -> Iterator[Section]:
        """The sections under a heading, up to a backlog."""
        for each in self.sections_between(section.start + 1, len(self.source)):
            if each.heading.level <= section.heading.level or each.kind == "backlog":
                return
            yield each

    def widened(self, section: Section) -> Section:
        """A section that takes in its subsections."""
        wide = copy(section)
        for each in self.subsections(section):
            wide.end, wide.stop = each.end, each.stop
            wide.done, wide.total = wide.done + each.done, wide.total + each.total
        return wide

    def whole(self) -> Section:
        """A section that takes in the whole file."""
        whole = copy(self.sections[0])
        whole.id, whole.end, whole.stop = "all", len(self.source), len(self.entries)
        whole.done, whole.total = self.progress
        return whole

    def goal(self, section: Section) -> str | None:
        return self.text_between(*section.goal).strip() or None if section.goal else None

    def first_line(self, task: Task) -> TaskLine:
        start = self.line_start(task.bullet)
        line = self.text_between(start, self.line_end(task.bullet)).rstrip("\r\n")
        return TaskLine.read(line, task.bullet - start)

    def notes(self, task: Task) -> list[str]:
        """The lines under a task, other than its nested tasks, without their indentation."""
        start, parts = self.line_end(task.bullet), []
        for nested in self.nested_in(task):
            if nested.parent is task:
                parts.append(self.text_between(start, self.line_start(nested.bullet)))
                start = nested.end
        lines = "".join((*parts, self.text_between(start, task.end))).splitlines()
        return [note for line in lines if (note := line.lstrip(" \t>").removeprefix("- ").strip())]

    def text_between(self, start: int, end: int) -> str:
        return self.source[start:end].decode()

    def line_start(self, offset: int) -> int:
        return self.blocks.text.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Past the line's ending."""
        return self.blocks.text.find(b"\n", offset) + 1 or len(self.source)

    def newline_at(self, offset: int) -> str:
        """The ending of the line that ends at or holds `offset`."""
        end = self.line_end(max(offset - 1, 0))
        return "\r\n" if self.source.endswith(b"\r\n", 0, end) else self.text_between(end - 1, end) or "\n"

    def is_literal(self, offset: int) -> bool:
        """Whether this is in code, a comment or the front matter."""
        position = bisect_right(self.blocks.starts, offset) - 1
        return self.blocks.all[position].is_literal(offset - self.blocks.starts[position])

    def conflict_lines(self) -> Iterator[int]:
        """Where an unresolved merge has left its opening mark."""
        line = 1
        for block in self.blocks.all:
            if block.conflict is not None:
                yield line + block.data.count(b"\n", 0, block.conflict)
            line += block.lines
