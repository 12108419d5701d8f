"""Grouping blocks under their headings. Like a block, a chapter does not know where in the file it is."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from powerplan.markdown.blocks import Block, Span
from powerplan.markdown.headings import Heading
from powerplan.markdown.ids import first_choices
from powerplan.markdown.items import Item

_TOP = Heading(0, "", title="top", name="top")


class Subheading(NamedTuple):
    heading: Heading
    offset: int
    line: int
    first: int
    """These count bytes, lines and items from the start of its chapter."""


class Chapter:
    """A heading and what it holds. An iteration or a backlog takes in its subheadings; others stop at one."""

    __slots__ = (
        *("block_lines", "blocks", "body", "bullets", "done", "ended_by", "goal", "has_markers", "heading"),
        *("ids", "items", "key", "lines", "searched", "searched_notes", "size", "spare", "statements"),
        *("subheadings", "total"),
    )

    def __init__(self, heading: Heading, blocks: list[Block], ended_by: Block | None) -> None:
        self.blocks = blocks
        self.ended_by = ended_by
        self.heading = heading
        self.key = self.heading.name.casefold()
        self.body = blocks[0].body if blocks[0].heading else blocks[0].size
        self.goal: Span | None = None
        self.items: list[Item] = []
        """Those that count: the ones with a box, and in a backlog the plain ones too."""
        self.ids: list[str] = []
        self.bullets = array("i")
        self.block_lines = array("i")
        self.size = self.lines = self.done = self.total = self.spare = 0
        self.has_markers = False
        self.subheadings: list[Subheading] = []
        plain_counts = self.heading.kind == "backlog"
        for block in blocks:
            if block.heading and block is not blocks[0]:
                self.subheadings.append(Subheading(block.heading, self.size, self.lines, len(self.items)))
            items = block.items
            if block.total < len(items):
                items = [item for item in items if item.mark or (plain_counts and item.words)]
            self.items += items
            self.ids += first_choices(block, items, heading.place)
            self.bullets.extend([self.size + item.bullet for item in items])
            self.block_lines.extend([self.lines] * len(items))
            if block.goal and not self.goal:
                self.goal = (self.size + block.goal[0], self.size + block.goal[1])
            self.size += block.size
            self.lines += block.lines
            self.done += block.done
            self.total += block.total
            self.spare += block.spare
            self.has_markers |= block.has_markers
        self.searched: str | None = None
        """The items' texts as searches compare them, one a line, once one has."""
        self.searched_notes: dict[int, str] | None = None
        """The same for the notes of those that have any, by their place among the items."""
        self.statements: list[Any] | None = None
        """What its prose says about order, once `plan.order` has read that."""


def read_chapters(blocks: list[Block], earlier: Sequence[Chapter]) -> list[Chapter]:
    """Group blocks under their headings, reusing each earlier chapter whose blocks are the very same."""
    known = {chapter.blocks[0]: chapter for chapter in earlier}
    padded = [*blocks, None]
    chapters: list[Chapter] = []
    first, count = 0, len(blocks)
    while first < count:
        heading = blocks[first].heading or _TOP
        if heading.kind == "backlog" and heading.level == 1 and len(chapters) == 1:
            heading = heading._replace(kind="other")  # It is the plan's title.
        chapter = known.get(blocks[first])
        if not (
            chapter
            and chapter.heading is heading
            and blocks[first : (stop := first + len(chapter.blocks))] == chapter.blocks
            and padded[stop] is chapter.ended_by
        ):
            stop = first + 1
            while stop < count and not _ends(heading, blocks[stop].heading):
                stop += 1
            chapter = Chapter(heading, blocks[first:stop], padded[stop])
        chapters.append(chapter)
        first = stop
    return chapters


def _ends(open_heading: Heading, heading: Heading | None) -> bool:
    if heading is None:
        return False
    if open_heading.kind not in ("iteration", "backlog"):
        return True
    if heading.underlined and heading.kind == "other":
        # People put `---` under a line as a rule. It is a heading only in a file that underlines them.
        return open_heading.underlined and heading.level <= open_heading.level
    if heading.level <= max(open_heading.level, 2 if open_heading.kind == "backlog" else 1):
        return True
    return heading.kind != "other" and not heading.doubtful
