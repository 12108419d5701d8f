"""A plan as it was read: its bytes, sections and tasks. None of it changes once `parse` has returned."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from copy import copy
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Protocol, TypeVar, cast

from powerplan.markdown.headings import read_number
from powerplan.markdown.incremental import Blocks
from powerplan.markdown.patterns import pattern
from powerplan.markdown.task_line import TaskLine
from powerplan.plan.ids import TasksById
from powerplan.plan.tasks import Section, Task

__all__ = ["ForeignNeed", "Framing", "Plan", "Section", "Task"]

Derived = TypeVar("Derived")

_START, _BULLET = attrgetter("start"), attrgetter("bullet")
BLANK_LINE = pattern(rb"[ \t\r]*\n")
_CONFLICT_MARK = pattern(rb"(?m)^<{7,} ")
_CURRENT_ROW = pattern(rb"(?im)^\|[ \t*`]*v?([0-9][\w.-]*)[ \t*`]*\|[^|\n]*\*\*current\*\*")


class Framing(NamedTuple):
    """What is taken off a file before it is read, and put back when it is written."""

    bom: bytes = b""
    final_newline: bool = True

    def around(self, source: bytes) -> bytes:
        return self.bom + (source if self.final_newline else source.removesuffix(b"\n").removesuffix(b"\r"))


class ForeignNeed(NamedTuple):
    """How a need in another plan stands, such as `[needs: other/tasks.md#T012]`."""

    state: Literal["done", "open", "dropped", "unknown"]
    detail: str = ""
    """What to say after its name."""
    path: str = ""
    target: str = ""
    """If it is open there: the id, or the heading's label, in the plan at `path`."""


class PastWork(Protocol):
    """Tasks that have moved out of a plan, and still count."""

    def is_done(self, name: str) -> bool: ...

    def progress(self, plan: Plan) -> tuple[int, int]: ...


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
        """Tasks and plain backlog items, in the file's order."""
        self.past: PastWork | None = None
        self.foreign: Mapping[str, ForeignNeed] = {}
        """How its needs in other plans stand. A `PlanFile` links it to these two."""
        self._derived: dict[object, Any] = {}

    def linked(self, past: PastWork | None, foreign: Mapping[str, ForeignNeed]) -> Plan:
        """The same bytes beside these. What was derived beside others no longer holds."""
        if past is self.past and foreign == self.foreign:
            return self
        plan = copy(self)
        plan.past, plan.foreign, plan._derived = past, foreign, {}
        vars(plan).pop("progress", None)
        return plan

    def is_met_elsewhere(self, need: str) -> bool:
        """Whether a need that names nothing here is met in another plan, or by work that has moved out."""
        if need in self.foreign:
            return self.foreign[need].state == "done"
        return self.past is not None and self.past.is_done(need)

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for task in self.entries if task.item.mark]

    @cached_property
    def ids(self) -> list[str]:
        """Of the entries."""
        return [task.id for task in self.entries]

    @cached_property
    def by_id(self) -> TasksById:
        # It must not hold the plan, since that cycle would keep old versions in memory.
        return TasksById(self.entries, partial(_first_line, self.blocks.text))

    @cached_property
    def iterations(self) -> list[Section]:
        return [section for section in self.sections if section.is_iteration]

    @cached_property
    def backlogs(self) -> list[Section]:
        return [section for section in self.sections if section.heading.kind == "backlog"]

    @cached_property
    def progress(self) -> tuple[int, int]:
        """Tasks done, and all tasks, with past work and without the backlog."""
        done, total = _progress([each for each in self.sections if each.heading.kind != "backlog"])
        past = self.past.progress(self) if self.past else (0, 0)
        return done + past[0], total + past[1]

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
        if self.named_in_status_table:
            return self.named_in_status_table
        unfinished = [each for each in possible if not each.is_complete]
        if not unfinished:
            return possible[-1] if possible else None
        # A version heading at an odd level is mostly a write-up, not the next piece of work.
        levels = Counter(each.heading.level for each in self.iterations if each.heading.kind == "iteration")
        work = [each for each in unfinished if each.pending and not self._is_no_work(each)]
        return max(work or unfinished, key=lambda each: (each.pending > 0, levels[each.heading.level]))

    def _is_no_work(self, section: Section) -> bool:
        """Whether a section is parked, or lists only criteria or the plan's phases."""
        if section.heading.aside:
            return True
        if section.kind == "iteration" or section.heading.number or not self.phase_words:
            return False
        numbers = (read_number(task.words) for task in self.tasks_in(section) if not task.item.parent)
        return all(number and number.word in self.phase_words for number in numbers)

    @cached_property
    def has_bundles(self) -> bool:
        """Whether any heading is a `Task N`."""
        below = (each.heading.number for section in self.sections for each in section.subheadings)
        return "task" in self.phase_words or any(number and number.word == "task" for number in below)

    @cached_property
    def phase_words(self) -> set[str]:
        """The words that number its headings, such as "phase"."""
        return {number.word for each in self.sections if (number := each.heading.number)} - {""}

    @cached_property
    def named_in_status_table(self) -> Section | None:
        rows = [
            row[1]
            for section in self.sections
            if section.heading.kind == "other"
            for row in _CURRENT_ROW.finditer(self.blocks.text, section.start, section.end)
            if not self.literal_span(row.start())
        ]
        named = (each for each in self.iterations if rows and each.heading.version == f"v{rows[-1].decode()}")
        return next((each for each in named if each.heading.phase != "closed"), None) if rows else None

    def derived(self, compute: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`compute(self, *arguments)`, worked out once. Callers must not change what they get."""
        key = (compute, *arguments)
        if key not in self._derived:
            self._derived[key] = compute(self, *arguments)
        return cast("Derived", self._derived[key])

    def tasks_in(self, section: Section) -> list[Task]:
        return self.entries[section.first : section.stop]

    def tasks_between(self, start: int, end: int) -> list[Task]:
        """The entries whose bullet is in this range of `source`."""
        return self.entries[self.count_above(start) : self.count_above(end)]

    def task_around(self, offset: int) -> Task | None:
        """The innermost entry that holds `offset`."""
        above = self.count_above(offset)
        task = self.entries[above - 1] if above else None
        while task and task.end <= offset:
            task = task.parent
        return task

    def count_above(self, offset: int) -> int:
        """How many entries have their bullet before `offset`."""
        return bisect_left(self.entries, offset, key=_BULLET)

    def nested_in(self, task: Task) -> list[Task]:
        """The entries nested in a task, at any depth."""
        return self.entries[task.position + 1 : self.count_above(task.end)]

    def sections_between(self, start: int, end: int) -> list[Section]:
        """The sections whose heading starts in this range of `source`."""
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
        for each in (each for each in self.subsections(section) if each.start >= section.end):
            wide.end, wide.stop = each.end, each.stop
            wide.done, wide.total = wide.done + each.done, wide.total + each.total
            wide.spare += each.spare
        return wide

    def whole(self) -> Section:
        """A section that takes in the whole file."""
        whole = copy(self.sections[0])
        whole.id, whole.end, whole.stop = "all", len(self.source), len(self.entries)
        whole.done, whole.total = _progress(self.sections)
        whole.spare = sum([each.spare for each in self.sections])
        return whole

    def goal(self, section: Section) -> str | None:
        return self.text_between(*section.goal).strip() or None if section.goal else None

    def first_line(self, task: Task) -> TaskLine:
        return _first_line(self.blocks.text, task)

    def text_between(self, start: int, end: int) -> str:
        return self.source[start:end].decode()

    def line_start(self, offset: int) -> int:
        return self.blocks.text.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """The offset past the ending of the line that holds `offset`."""
        return self.blocks.text.find(b"\n", offset) + 1 or len(self.source)

    def back_over(self, line: re.Pattern[bytes], offset: int, floor: int) -> int:
        """Go back from `offset` over all the lines that match, but not past `floor`."""
        while offset > floor and line.fullmatch(
            self.blocks.text, start := self.line_start(offset - 1), offset
        ):
            offset = start
        return offset

    def above_blank_lines(self, offset: int) -> int:
        return self.back_over(BLANK_LINE, offset, 0)

    def newline_at(self, offset: int) -> str:
        """The ending of the line that ends at or holds `offset`."""
        end = self.line_end(max(offset - 1, 0))
        return "\r\n" if self.source.endswith(b"\r\n", 0, end) else self.text_between(end - 1, end) or "\n"

    def literal_span(self, offset: int) -> tuple[int, int] | None:
        """The code, comment or front matter that holds `offset`, if any does."""
        position = self.blocks.position_at(offset)
        start = self.blocks.starts[position]
        span = self.blocks.all[position].literal_at(offset - start)
        return (start + span[0], start + span[1]) if span else None

    def literal_start(self, offset: int) -> int | None:
        span = self.literal_span(offset)
        return span[0] if span else None

    def search(self, wanted: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        """The matches that start outside code, comments and front matter."""
        return (each for each in wanted.finditer(self.blocks.text) if not self.literal_span(each.start()))

    def conflict_lines(self) -> Iterator[int]:
        """Where an unresolved merge has left its opening mark."""
        marks = self.search(_CONFLICT_MARK) if b"<<<<<<< " in self.source else ()
        return (self.line_number(mark.start()) for mark in marks)

    def line_number(self, offset: int) -> int:
        blocks, position = self.blocks, self.blocks.position_at(offset)
        return blocks.first_lines[position] + blocks.text.count(b"\n", blocks.starts[position], offset)


def _first_line(text: bytes, task: Task) -> TaskLine:
    start, end = text.rfind(b"\n", 0, task.bullet) + 1, text.index(b"\n", task.bullet)
    return TaskLine.read(text[start:end].decode().rstrip("\r"), task.bullet - start)


def _progress(sections: list[Section]) -> tuple[int, int]:
    return sum([each.done for each in sections]), sum([each.total for each in sections])
