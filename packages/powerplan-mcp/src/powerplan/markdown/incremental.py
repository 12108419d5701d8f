"""Reading a file's blocks while reusing those of an earlier version wherever its bytes recur."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from powerplan.errors import UnreadablePlan
from powerplan.markdown.blocks import Block, read_blocks
from powerplan.markdown.patterns import pattern

_SMALL_WINDOW = 1_500
_LARGEST_WINDOW = 128_000
"""The parser's events take many times the room of their text, so a large file is read in parts."""
MAX_MARKUP = 150_000
"""Line ends and signs of markup in one stretch that cannot be read in parts. Each may make several events."""
_NO_MARKUP = bytes(set(range(256)) - set(b"\n*_`<>&\\|-+"))

_FRONT_MATTER = pattern(
    rb"---[ \t]*\r?\n(?=(?:#[^\n]*\n){0,20}[\w\"'-][\w \"'.-]*:\s).*?\n(?:---|\.\.\.)[ \t]*\r?\n"
    rb"|\+\+\+[ \t]*\r?\n.*?\n\+\+\+[ \t]*\r?\n",
    re.DOTALL,
)


class Blocks:
    """The blocks of `text`, which is UTF-8 whose lines all end in LF. The first is the front matter."""

    def __init__(self, text: bytes, earlier: Blocks | None = None) -> None:
        self.text = text
        found = _FRONT_MATTER.match(text)
        front = Block()
        front.literal.append((0, found.end() if found else 0))
        self.all = [front.close(_valid(found[0]) if found else b"")]
        self._read_body(front.size, earlier)
        self.starts = list(accumulate([block.size for block in self.all], initial=0))

    @cached_property
    def first_lines(self) -> list[int]:
        return list(accumulate([block.lines for block in self.all], initial=1))

    def position_at(self, offset: int) -> int:
        """Of the block that holds `offset`."""
        return bisect_right(self.starts, offset, hi=len(self.all)) - 1

    def _read_body(self, offset: int, earlier: Blocks | None) -> None:
        text = self.text
        window = _LARGEST_WINDOW
        if earlier:
            offset = self._take(earlier.recurring(1, text, offset), offset)
            # Most edits lie within one block, so a first try reads no further.
            changed = earlier.size_through_change(len(self.all), text, offset)
            window = min(max(changed + len(text) - len(earlier.text), 1), _LARGEST_WINDOW)
        tried = 0
        while offset < len(text):
            end = _window_end(text, offset, window, tried)
            blocks = read_blocks(_valid(text[offset:end]))
            if end < len(text):
                blocks.pop()  # It may go on past the window.
            window = min(window * 2 + _SMALL_WINDOW, _LARGEST_WINDOW) if blocks else (end - offset) * 4
            offset, tried = self._take(blocks, offset), 0 if blocks else end
            if earlier and blocks and (again := earlier.resuming(blocks[-1], text, offset)):
                offset, window = self._take(again, offset), _SMALL_WINDOW

    def _take(self, blocks: Sequence[Block], offset: int) -> int:
        self.all += blocks
        return offset + sum([block.size for block in blocks])

    def resuming(self, last: Block, text: bytes, offset: int) -> list[Block]:
        """Our blocks that recur at `offset` of another text, in which the block `last` ends there."""
        as_far_from_the_end = bisect_left(self.starts, len(self.text) - (len(text) - offset), lo=1)
        if blocks := self.recurring(as_far_from_the_end, text, offset):
            return blocks
        # There are more changes further down.
        position = self._positions.get(last.checksum)
        return self.recurring(position + 1, text, offset) if position else []

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {block.checksum: position for position, block in enumerate(self.all)}

    def recurring(self, first: int, text: bytes, offset: int) -> list[Block]:
        """Our blocks from `first` on that also stand at `offset` of `text`, where a block starts."""
        ours, starts = memoryview(self.text), self.starts
        shift = offset - starts[first]
        stop, step = first, len(self.all)
        while step:
            ahead = min(stop + step, len(self.all))
            if ahead > stop and text.startswith(ours[starts[stop] : starts[ahead]], starts[stop] + shift):
                stop = ahead
            else:
                step //= 2
        # Where a block ends depends on how the next one opens.
        if stop == len(self.all):
            ends_alike = starts[stop] + shift == len(text)
        else:
            ends_alike = text.startswith(self._opening(stop), starts[stop] + shift)
        return self.all[first : stop if ends_alike else max(stop - 1, first)]

    def _opening(self, position: int) -> bytes:
        """The lines that make a block start: its heading, or the first line of its list item."""
        start, block = self.starts[position], self.all[position]
        return self.text[start : self.text.find(b"\n", start + max(block.body - 1, 0)) + 1]

    def size_through_change(self, first: int, text: bytes, offset: int) -> int:
        """Of our blocks from `first` through the one that differs. `first` was not trusted at `offset`."""
        sizes = [block.size for block in self.all[first : first + 2]]
        is_same = sizes and text.startswith(self.text[self.starts[first] : self.starts[first + 1]], offset)
        return sum(sizes if is_same else sizes[:1])


def _window_end(text: bytes, start: int, size: int, tried: int) -> int:
    """At the end of a line about `size` further on, or nearer if the parser could not hold that much."""
    while True:
        end = text.find(b"\n", start + size) + 1 or len(text)
        if end - start <= MAX_MARKUP or len(text[start:end].translate(None, _NO_MARKUP)) <= MAX_MARKUP:
            if end > tried:
                return end
        elif size:
            size = min(size, end - start) * 3 // 4
            continue
        line = text.count(b"\n", 0, start) + 1
        raise UnreadablePlan(
            f"From line {line} on, more than {MAX_MARKUP:,} lines or signs of markup follow "
            "with no heading or outermost list item among them.",
            "Move that text to another file, or give it headings.",
        )


def _valid(data: bytes) -> bytes:
    """The bytes, if they are UTF-8. Those that are reused have passed here before."""
    data.decode()
    return data
