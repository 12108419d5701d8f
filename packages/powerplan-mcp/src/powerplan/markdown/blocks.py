"""Cutting Markdown into blocks that can be read apart.

A block starts where the parser is in the same state as at the top of a file: at a heading or a list item that
is inside nothing else. Offsets count from the block's start, so an edit elsewhere leaves a block valid.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any
from zlib import crc32

import pyromark

from powerplan.errors import UnreadablePlan
from powerplan.markdown.headings import Heading, read_heading
from powerplan.markdown.items import Item
from powerplan.markdown.patterns import pattern
from powerplan.markdown.task_line import ITEM

MAX_DEPTH = 100
ITEMS_IN_A_BLOCK = 8
"""On average. An item's own line decides if a list is cut there, so an edit moves no cut but its own."""
_LONG_BLOCK = 16_000
"""Bytes. Past this any outermost item starts a block, so that long items never add up to too much to read."""

Span = tuple[int, int]

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
# Only structure is wanted from the parser. Without brackets it reports half as many events.
_PLAIN = bytes(ord("a") if byte > 127 or byte in b"[]" else byte for byte in range(256))
# Many keyboards type one by accident after a # or a bullet, and pasted text is full of them.
_NO_BREAK_SPACE = pattern(rb"\xc2(?<=[-*+#.)]\xc2)\xa0")
_BULLET = pattern(rb"[\s>]*([-*+0-9][^\r\n]*)")
_HASHES = pattern(rb"#{1,6}(?:(?:[ \t]|\xc2\xa0)+|(?=[\r\n]))")
_CLOSING_HASHES = pattern(rb"(?:^|[ \t])#+$")
_GOAL = pattern(rb"\n\*\*(?i:goal)(?::\*\*|\*\*:)[ \t]*([^\r\n]*)")
_CAPTION = pattern(rb"(?m)\*\*|__|\w+:\s|[^\n]*:[ \t\r]*$")
_WRAPPED = pattern(rb"(?:[ \t>]*(?![-*+]\s|[0-9]{1,9}[.)]\s|```|~~~|<!--|#{1,6}\s)[^\s>][^\n]*\n)*")


class Block:
    __slots__ = ("body", "checksum", "goal", "heading", "heading_span", "items", "lines", "literal", "size")

    def __init__(self) -> None:
        self.size = self.checksum = self.lines = 0
        self.heading: Heading | None = None
        self.heading_span: Span = (0, 0)
        self.body = 0
        """Where the heading's last line ends."""
        self.goal: Span | None = None
        self.items: list[Item] = []
        self.literal: list[Span] = []
        """Code and comments."""

    def close(self, data: bytes) -> Block:
        self.size, self.checksum, self.lines = len(data), crc32(data), data.count(b"\n")
        goals = (each for each in _GOAL.finditer(b"\n" + data) if not self.literal_at(each.start()))
        self.goal = next(((each.start(1) - 1, each.end(1) - 1) for each in goals), None)
        return self

    def literal_at(self, offset: int) -> Span | None:
        position = bisect_left(self.literal, (offset + 1, 0))
        return self.literal[position - 1] if position and offset < self.literal[position - 1][1] else None


def read_blocks(data: bytes) -> list[Block]:
    """The blocks of whole lines of UTF-8, each of which ends in LF."""
    blocks = []
    block, base = Block(), 0
    line = counted = 0
    # For each open item or quote: its end, and the nearest kept item.
    around: list[tuple[int, Item | None]] = []
    for tag, start, end in _structure(data):
        bullet = _BULLET.match(data, start) if tag == "Item" else None
        start = bullet.start(1) if bullet else start
        while around and around[-1][0] <= start:
            around.pop()
        is_heading = isinstance(tag, int)
        if not around and (is_heading or (bullet and _starts_a_block(bullet[1], start - base))):
            cut = data.rfind(b"\n", 0, start) + 1
            if cut > base:
                blocks.append(block.close(data[base:cut]))
                block, base, line, counted = Block(), cut, 0, cut
            if is_heading:
                _read_heading(block, int(tag), data[base:end], start - base)
        if tag == "Literal":
            block.literal.append((start - base, end - base))
        elif not is_heading:
            parent = around[-1][1] if around else None
            item = ITEM.match(bullet[1].decode().rstrip()) if bullet else None
            if item and (item["mark"] or not around):
                line, counted = line + data.count(b"\n", counted, start), start
                stop = _item_end(data, start, end)
                parent = Item(item, _wrapped(data, start, stop), start - base, stop - start, line, parent)
                block.items.append(parent)
            around.append((end, parent))
            _limit_depth(len(around))
    return [*blocks, block.close(data[base:])]


def _starts_a_block(line: bytes, size_so_far: int) -> bool:
    return crc32(line) % ITEMS_IN_A_BLOCK == 0 or size_so_far > _LONG_BLOCK


def _wrapped(data: bytes, start: int, end: int) -> tuple[str, ...]:
    """The lines that go on an item's first paragraph, without their indentation."""
    second_line = data.index(b"\n", start) + 1
    found = _WRAPPED.match(data, second_line, end) if second_line < end else None
    return tuple(line.decode().lstrip(" \t>").rstrip() for line in found[0].splitlines()) if found else ()


def _item_end(data: bytes, start: int, end: int) -> int:
    """Where an item ends.

    Markdown takes unindented lines below into it, but a caption such as `**Tests:**` is not meant so.
    """
    end = offset = data.index(b"\n", start + len(data[start:end].rstrip(b" \t\r\n>")) - 1) + 1
    while (offset := data.rfind(b"\n", start, offset - 1) + 1) and data[offset] not in b" \t\r\n>":
        if _CAPTION.match(data, offset):
            end = offset
    return end


def _structure(data: bytes) -> Iterator[tuple[str | int, int, int]]:
    """Each "Item", "Quote", "Literal" and heading (as its level), with its range."""
    spaced = _NO_BREAK_SPACE.sub(b" a", data)
    events: Any = _MARKDOWN.events_with_range(spaced.translate(_PLAIN).decode("ascii"))
    for event, span in events:
        if "Start" not in event:
            continue
        tag, start, end = event["Start"], span["start"], span["end"]
        if tag == "Item":
            yield tag, start, end
        elif tag == "HtmlBlock":
            if re.match(rb"(?i)\s*<(?:!--|pre|script|style|textarea)", data[start : start + 20]):
                yield "Literal", start, end
        elif isinstance(tag, str):
            continue
        elif "Heading" in tag:
            yield int(tag["Heading"]["level"][1]), start, end
        elif "CodeBlock" in tag:
            yield "Literal", start, end
        elif "BlockQuote" in tag:
            yield "Quote", start, end


def _read_heading(block: Block, level: int, source: bytes, start: int) -> None:
    hashes = _HASHES.match(source, start)
    if hashes:
        start, text = hashes.end(), source[hashes.end() :].rstrip()
        text = _CLOSING_HASHES.sub(b"", text).rstrip()
    else:
        text = source[start:].rstrip().rpartition(b"\n")[0].rstrip()
    block.heading = read_heading(level, " ".join(text.decode().splitlines()), underlined=not hashes)
    block.heading_span = (start, start + len(text))
    block.body = len(source)


def _limit_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UnreadablePlan(
            f"The plan nests lists or quotes more than {MAX_DEPTH} deep.", "Flatten them in an editor."
        )
