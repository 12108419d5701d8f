"""Which heading or list item each line of Markdown stands under.

Each line has a rank, and its parent is the nearest line above with a lower one. Headings come first, then
labels such as `**Never**`, then all other lines by their indentation, then what is inside a code fence.
"""

import re
from collections.abc import Iterator, Sequence

TOP = -1
"""The parent of a line that stands under nothing."""
BLANK = 0
LABEL = 7
TEXT = 10
FENCED = 1 << 40

_HEADING = re.compile(rb" {0,3}(#{1,6})(?:[ \t]|$)")
_UNDERLINE = re.compile(rb" {0,3}(?:=+|--+)[ \t]*$")
_LABEL = re.compile(rb"(?:(\*\*|__)[^*]+\1:?|[^\s|>].*(?::|\xef\xbc\x9a))[ \t]*$")
_FENCE = re.compile(rb"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
LIST_MARKER = re.compile(rb"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:[ \t]|\xc2\xa0)+")


class NoteTree:
    def __init__(self, lines: Sequence[bytes]) -> None:
        self.lines = lines
        self.ranks = _ranks(lines)
        self.parents: list[int] = []
        open_parents: list[int] = []
        for at, rank in enumerate(self.ranks):
            while rank and open_parents and self.ranks[open_parents[-1]] >= rank:
                open_parents.pop()
            self.parents.append(open_parents[-1] if open_parents else TOP)
            if rank:
                open_parents.append(at)

    def parent_line(self, at: int) -> bytes:
        parent = self.parents[at]
        return b"" if parent == TOP else self.lines[parent]

    def ancestors(self, at: int) -> Iterator[int]:
        """The nearest first."""
        while (at := self.parents[at]) != TOP:
            yield at

    def heading_over(self, at: int) -> str:
        """The title of the nearest heading or label that the line stands under."""
        return next((title_of(self.lines[up]) for up in self.ancestors(at) if self.ranks[up] <= LABEL), "")

    def end_of(self, at: int, rank: int) -> int:
        """From `at` on, the position after all that would stand under a line of this rank."""
        end = at
        while at < len(self.ranks) and (self.ranks[at] == BLANK or self.ranks[at] > rank):
            at += 1
            if self.ranks[at - 1] != BLANK:
                end = at
        return end


def rank_of(line: bytes) -> int:
    """As far as the line alone tells."""
    text = line.lstrip()
    if not text:
        return BLANK
    if heading := _HEADING.match(line):
        return len(heading[1])
    if _LABEL.match(line) and not LIST_MARKER.match(line):
        return LABEL
    return TEXT + len(line[: len(line) - len(text)].expandtabs(4))


def title_of(heading: bytes) -> str:
    return heading.decode(errors="replace").strip().strip("#*_:\uff1a \t")


def is_flat(line: bytes) -> bool:
    """Whether adding or removing this line leaves the headings over all others as they are."""
    return rank_of(line) in (BLANK, TEXT) and not _FENCE.match(line) and not _UNDERLINE.match(line)


def _ranks(lines: Sequence[bytes]) -> list[int]:
    ranks: list[int] = []
    fence = b""
    for at, line in enumerate(lines):
        rank = rank_of(line)
        marks = _FENCE.match(line)
        if fence:
            rank = rank and FENCED
            if marks and marks[1].startswith(fence) and line.strip() == marks[1]:
                fence = b""
        elif marks:
            fence = marks[1]
        elif _UNDERLINE.match(line) and _is_a_title(lines, ranks, at - 1):
            ranks[-1] = 1 if b"=" in line else 2
        ranks.append(rank)
    return ranks


def _is_a_title(lines: Sequence[bytes], ranks: Sequence[int], at: int) -> bool:
    """Whether an underline makes a heading of this line. Front matter ends alike, but is not set apart."""
    if at < 0 or ranks[at] not in (LABEL, TEXT) or LIST_MARKER.match(lines[at]):
        return False
    return at == 0 or ranks[at - 1] == BLANK
