"""The sections and tasks of one version of a plan."""

from __future__ import annotations

from typing import NamedTuple

from powerplan.markdown.blocks import Block, Span
from powerplan.markdown.headings import Heading, Kind
from powerplan.markdown.items import Item
from powerplan.markdown.markers import Markers
from powerplan.markdown.task_line import DONE_MARKS


class Subheading(NamedTuple):
    heading: Heading
    offset: int
    line: int
    first: int
    """The position of the first entry below it."""


class Section:
    """A heading and what it holds. An iteration or a backlog takes in its subheadings; others stop at one.

    Offsets are into `Plan.source`.
    """

    def __init__(self, heading: Heading, above: Section | None) -> None:
        """It starts empty, at the end of the section `above`."""
        self.heading = heading
        self.start: int = above.end if above else 0
        self.end: int = self.start
        self.line: int = above.end_line if above else 1
        self.end_line: int = self.line
        """The line below its last."""
        self.first: int = above.stop if above else 0
        self.stop: int = self.first
        """It holds `plan.entries[first:stop]`."""
        self.done = self.total = self.spare = 0
        self.goal: Span | None = None
        self.blocks: list[Block] = []
        self.subheadings: list[Subheading] = []
        self.is_iteration = heading.kind == "iteration"
        self.id = self.numbered_id = heading.name
        """Its name. Where several share one, it comes after its phase's label, or else has `#2` and so on."""
        while above and not 0 < above.heading.level < heading.level:
            above = above.outer
        self.outer: Section | None = above
        """The nearest one above with a heading of a higher rank."""

    def add(self, block: Block) -> list[Task]:
        """Take in the next block, while the plan is being read. Gives its entries, which have no ids yet."""
        if block.heading and self.blocks:
            self.subheadings.append(Subheading(block.heading, self.end, self.end_line, self.stop))
        if block.goal and not self.goal:
            self.goal = (self.end + block.goal[0], self.end + block.goal[1])
        tasks: dict[Item | None, Task] = {}
        for item in block.items:
            if item.mark or (item.words and self.kind == "backlog"):
                tasks[item] = Task(item, self, tasks.get(item.parent))
                self.stop += 1
            if item.mark:
                self.total += 1
                if item.mark in DONE_MARKS:
                    self.done += 1
                elif item.is_spare:
                    self.spare += 1
        self.blocks.append(block)
        self.end += block.size
        self.end_line += block.lines
        return list(tasks.values())

    @property
    def body(self) -> int:
        """Where the heading's last line ends; for the top of the file, where any front matter does."""
        opening = self.blocks[0]
        return self.start + (opening.body if opening.heading else opening.size)

    @property
    def heading_span(self) -> Span:
        start, end = self.blocks[0].heading_span
        return self.start + start, self.start + end

    @property
    def phases(self) -> list[Section]:
        """The numbered headings that it stands under, outermost first and its own included."""
        around = self.outer.phases if self.outer else []
        return [*around, self] if self.heading.number else around

    @property
    def key(self) -> str:
        return self.heading.name.casefold()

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

    def __repr__(self) -> str:
        return f"<Section {self.id!r} at line {self.line}>"


class Task:
    """A list item with a box, or a plain bullet in a backlog. Offsets are into `Plan.source`."""

    __slots__ = ("bullet", "id", "item", "line", "parent", "position", "section")

    def __init__(self, item: Item, section: Section, parent: Task | None) -> None:
        """`item` is in the block that follows what the section holds so far."""
        self.id = ""
        self.item = item
        self.section = section
        self.parent = parent
        self.position = section.stop
        """In `Plan.entries`."""
        self.bullet = section.end + item.bullet
        self.line = section.end_line + item.line

    @property
    def place(self) -> str:
        """What its id is hashed with."""
        return self.parent.id if self.parent else self.section.heading.place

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
    def end(self) -> int:
        """The offset past the last line that belongs to it, nested tasks included."""
        return self.bullet + self.item.size

    def __repr__(self) -> str:
        return f"<Task {self.id} {self.words!r} at line {self.line}>"
