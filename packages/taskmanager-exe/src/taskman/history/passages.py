"""Cutting Markdown into headings, list items and paragraphs, and text into the words that are searched."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from taskman.merge.conflict_markers import MARKERS
from taskman.merge.matching import gist
from taskman.merge.outline import FENCED, LABEL, LIST_MARKER, NoteTree, title_of

_LONGEST_JOINED = 600
"""Bytes after which a paragraph goes on as another passage, as a log without bullets must."""
_CONTEXT_BYTES = 120
_QUOTE_MARKS = re.compile(rb"^ {0,3}(?:>(?: |$))+")
_WORD = re.compile(r"[^\W_]+")
_INNER_CAPITAL = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])")
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")


class Fragment(NamedTuple):
    text: str
    heading: str
    """The nearest one."""
    context: str
    """The headings and items that it stands under."""
    opening: str
    """The key of its first line."""


def key_of(line: bytes) -> str:
    """The same after a tick or a change of bullet."""
    return gist(line).words.decode(errors="replace")


def cut(written: Sequence[bytes]) -> Iterator[Fragment]:
    lines = [_QUOTE_MARKS.sub(b"", line) for line in written]  # A quotation has items and paragraphs too.
    outline = NoteTree(lines)
    for group in _groups(outline):
        joined = b" ".join(lines[at] for at in group)
        marker = LIST_MARKER.match(joined)
        text = " ".join(joined[marker.end() if marker else 0 :].decode(errors="replace").split())
        first = group[0]
        if outline.ranks[first] < LABEL:
            text = title_of(joined)
        if _WORD.search(text) and not (text.startswith("<!--") and text.endswith("-->")):
            heading = outline.heading_over(first)[:_CONTEXT_BYTES]
            yield Fragment(text, heading, _context(outline, first), key_of(written[first]))


def words_of(text: str) -> list[str]:
    """`getUser` is also `get` and `User`. A script without spaces is taken in overlapping pairs."""
    words = []
    for position, part in enumerate(_UNSPACED.split(unicodedata.normalize("NFKC", text))):
        if position % 2:
            words += [part[at : at + 2] for at in range(max(len(part) - 1, 1))]
            continue
        for word in _WORD.findall(part):
            pieces = _INNER_CAPITAL.split(word)
            words += [word, *pieces] if len(pieces) > 1 else pieces
    return words


def _groups(outline: NoteTree) -> Iterator[list[int]]:
    group: list[int] = []
    size = 0
    for at, (line, rank) in enumerate(zip(outline.lines, outline.ranks, strict=True)):
        is_text = rank >= LABEL and line not in MARKERS
        begins = rank != FENCED and (LIST_MARKER.match(line) or line.lstrip().startswith(b"|"))
        if group and (not is_text or begins or size > _LONGEST_JOINED):
            yield group
            group, size = [], 0
        if is_text:
            group.append(at)
            size += len(line)
        elif 0 < rank < LABEL:
            yield [at]
    if group:
        yield group


def _context(outline: NoteTree, at: int) -> str:
    above = (outline.lines[each][:_CONTEXT_BYTES] for each in outline.ancestors(at))
    return b" ".join(above).decode(errors="ignore")
