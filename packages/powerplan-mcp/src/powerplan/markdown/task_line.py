"""The first line of a list item, taken apart so that one part can change and the rest stay as typed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from powerplan.markdown.markers import Marker, change_markers, split_markers
from powerplan.markdown.patterns import pattern

DONE_MARKS = ("x", "X")

# A letter or digit in brackets is a tag or a citation, as in spec-kit's "[P]". Kiro stars an optional task.
ITEM = pattern(
    r"(?P<bullet>[-*+]|[0-9]{1,9}[.)])"
    r"(?:(?P<gap>[ \xa0]{1,4}|\t)\[(?P<mark>[xX]|[^\w\[\]\\\r\n])\](?P<star>\*?)(?!\S))?"
    r"(?P<space>\s*)"
)


class TaskLine(NamedTuple):
    prefix: str = ""
    """Indentation, and the `>` of any quote around it."""
    bullet: str = "-"
    gap: str = " "
    mark: str | None = " "
    """What is in the box. A plain bullet has none."""
    star: str = ""
    space: str = " "
    words: str = ""
    markers: tuple[Marker, ...] = ()
    trailing: str = ""

    @classmethod
    def read(cls, line: str, column: int = 0) -> TaskLine:
        """Take apart a line that has no ending, and has a bullet at `column`."""
        text = line.rstrip()
        item = ITEM.match(text, column)
        assert item
        words, markers = split_markers(text[item.end() :])
        gap, space = (item["gap"], item["space"]) if item["mark"] else (item["space"], " ")
        parts = (item["bullet"], gap, item["mark"], item["star"] or "", space, words)
        return cls(line[:column], *parts, tuple(markers), line[len(text) :])

    def with_markers(self, changes: Mapping[str, str]) -> TaskLine:
        return self._replace(markers=tuple(change_markers(list(self.markers), changes)))

    def with_words(self, text: str) -> TaskLine:
        """The line with this text in place of all its words, also those among and after its markers."""
        if text == self.all_words:
            return self
        words, foreign = split_markers(text)
        return self._replace(words=words, markers=(*self.own_markers, *foreign))

    @property
    def own_markers(self) -> list[Marker]:
        return [marker for marker in self.markers if not marker.is_foreign]

    @property
    def all_words(self) -> str:
        return self.words + "".join(marker.source for marker in self.markers if marker.is_foreign)

    @property
    def margin(self) -> str:
        """What stands before the bullet of a sibling."""
        return re.sub(r"[^>\t]", " ", self.prefix)

    @property
    def plain_gap(self) -> str:
        """What stands after the bullet of a sibling."""
        return self.gap if self.gap and not self.gap.strip(" \t") and len(self.gap) <= 4 else " "

    @property
    def inner_margin(self) -> str:
        """What stands before a line that belongs to this item."""
        return self.margin + " " * len(self.bullet) + self.plain_gap

    def __str__(self) -> str:
        text = (self.words + "".join(marker.source for marker in self.markers)).lstrip()
        if self.mark is not None:
            text = f"[{self.mark}]{self.star}{(self.space or ' ') if text else ''}{text}"
        return f"{self.prefix}{self.bullet}{(self.gap or ' ') if text else ''}{text}{self.trailing}"


def remargined(line: str, old: str, new: str) -> str:
    """A line that belonged to an item with the inner margin `old`, for one with `new`."""
    if old == new:
        return line
    content = line.lstrip(" \t>")
    lead = line[: len(line) - len(content)].expandtabs(4)[len(old.expandtabs(4)) :]
    return new + lead + content if content.strip() or lead.strip() else new.rstrip() + content
