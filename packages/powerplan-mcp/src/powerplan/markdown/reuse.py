"""Reading a file's blocks while reusing those of an earlier version wherever its bytes recur."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate

from powerplan.errors import UnreadablePlan
from powerplan.markdown.blocks import Block, read_blocks

MAX_ITEMS = 500_000

_FIRST_WINDOW = 1_500
_LARGEST_WINDOW = 128_000
"""The parser's events take many times the room of their text, so a large file is read in parts."""

_FRONT_MATTER = re.compile(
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
        self.all = [front.close(found[0] if found else b"")]
        front.data.decode()
        self._read_body(len(front.data), earlier)
        self.starts = list(accumulate([len(block.data) for block in self.all], initial=0))

    def _read_body(self, offset: int, earlier: Blocks | None) -> None:
        text = self.text
        known = {block.data: n for n, block in enumerate(earlier.all) if n} if earlier else {}
        if earlier:
            offset = self._take(earlier.recurring(1, text, offset), offset)
        window = _FIRST_WINDOW if earlier else _LARGEST_WINDOW
        items = 0
        while offset < len(text):
            end = text.find(b"\n", offset + window) + 1 or len(text)
            text[offset:end].decode()
            blocks = read_blocks(text[offset:end])
            if end < len(text):
                blocks.pop()  # It may go on past the window.
            offset = self._take(blocks, offset)
            window = min(window * 2, _LARGEST_WINDOW) if blocks else window * 2
            if earlier and blocks and blocks[-1].data in known:
                again = earlier.recurring(known[blocks[-1].data] + 1, text, offset)
                offset, window = self._take(again, offset), _FIRST_WINDOW if again else window
            items += sum(len(block.items) for block in blocks)
            if items > MAX_ITEMS:
                raise UnreadablePlan(
                    f"The plan has more than {MAX_ITEMS:,} list items.", "Move finished work to another file."
                )

    def _take(self, blocks: Sequence[Block], offset: int) -> int:
        self.all += blocks
        return offset + sum([len(block.data) for block in blocks])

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
        at_both_ends = stop == len(self.all) and starts[stop] + shift == len(text)
        # Where a block ends depends on the one after it, so the last that recurs cannot be trusted.
        return self.all[first : stop if at_both_ends else max(stop - 1, first)]
