"""Three-way merge of one file, by lines. Appends at one place and neighbouring edits do not conflict."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from planwork_core.diff import common_start
from taskman.merge.conflict_markers import CLOSING, OPENING, SEPARATOR
from taskman.merge.diff import LineEdit, edits
from taskman.merge.grafting import under_own_parents
from taskman.merge.outline import is_flat

_BOM = b"\xef\xbb\xbf"

Lines = Sequence[bytes]


class MergedText(NamedTuple):
    marked: bytes
    """With both sides of each conflict between markers."""
    favouring_ours: bytes
    """With our side of each conflict."""


class _LineClash(NamedTuple):
    ours: Lines
    theirs: Lines


def merge_text(base: bytes, ours: bytes, theirs: bytes) -> MergedText:
    """Two blocks inserted at one place are both kept, theirs first unless that changes a parent."""
    sides = lines_of(base), lines_of(ours), lines_of(theirs)
    pieces = list(_merge_lines(*sides))
    if _changes_the_outline(*sides):
        pieces = _keeping_parents(*sides, pieces)
    # An editor that changes the line endings or the BOM has not edited the lines.
    return _render(pieces, theirs if _style(ours) == _style(base) else ours)


def clash_whole(ours: bytes, theirs: bytes) -> bytes:
    """The marked text of a file that one side deleted or that both added."""
    return _render(list(_clash(lines_of(ours), lines_of(theirs))), ours or theirs).marked


def shared_text(one: bytes, other: bytes) -> bytes:
    """The lines that both have. Merged from this base, two texts give their union."""
    lines = lines_of(one)
    removals = [edit._replace(lines=()) for edit in edits(lines, lines_of(other))]
    return b"\n".join([*_apply(lines, 0, len(lines), removals), b""])


def lines_of(text: bytes) -> list[bytes]:
    """Without their endings, which are LF, CRLF or CR as in Markdown."""
    return text.removeprefix(_BOM).splitlines()


def text_of(lines: Lines, like: bytes) -> bytes:
    """With the line endings and the BOM of another text."""
    bom, ending = _style(like)
    return bom + ending.join([*lines, b""])


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def _merge_lines(base: Lines, ours: Lines, theirs: Lines) -> Iterator[Lines | _LineClash]:
    position = 0
    for start, end, our_edits, their_edits in _regions(_fine_edits(base, ours), _fine_edits(base, theirs)):
        yield base[position:start]
        position = end
        our_lines, their_lines = (_apply(base, start, end, each) for each in (our_edits, their_edits))
        shorter = min(len(our_lines), len(their_lines))
        if not their_edits or not our_edits:
            yield our_lines if our_edits else their_lines
        elif our_lines == their_lines or common_start(our_lines, their_lines) == shorter >= end - start:
            yield max(our_lines, their_lines, key=len)  # One side did what the other did, and went on.
        elif start == end:
            yield [*their_lines, *our_lines[_already_there(our_lines, their_lines) :]]
        elif any(edit.lines for edit in (*our_edits, *their_edits)):
            yield from _clash(our_lines, their_lines)
    yield base[position:]


def _changes_the_outline(base: Lines, ours: Lines, theirs: Lines) -> bool:
    changes = (edit for side in (ours, theirs) for edit in edits(base, side))
    return not all(is_flat(line) for start, end, lines in changes for line in (*base[start:end], *lines))


def _keeping_parents(
    base: Lines, ours: Lines, theirs: Lines, pieces: list[Lines | _LineClash]
) -> list[Lines | _LineClash]:
    """Meanwhile a conflict is one line, which no text can have."""
    merged: list[bytes] = []
    clashes: dict[bytes, _LineClash] = {}
    for piece in pieces:
        if isinstance(piece, _LineClash):
            placeholder = b"\0%d" % len(clashes)
            clashes[placeholder] = piece
            merged.append(placeholder)
        else:
            merged += piece
    our_clashing = {line for clash in clashes.values() for line in clash.ours}
    their_clashing = {line for clash in clashes.values() for line in clash.theirs}
    lines = under_own_parents(base, ours, theirs, merged, our_clashing)
    lines = under_own_parents(base, theirs, ours, lines, their_clashing)
    return [clashes.get(line, [line]) for line in lines]


def _already_there(ours: Lines, theirs: Lines) -> int:
    """How many of our first lines their block ends with, or all if it holds ours whole.

    `jj undo` can turn lines that were pushed into a new edit. Blank lines and fences recur by chance.
    """
    rest = theirs[theirs.index(ours[0]) :] if ours[0] in theirs else ()
    shared = common_start(ours, rest)
    has_words = any(re.search(rb"[\w\x80-\xff]", line) for line in ours[:shared])
    return shared if has_words and shared in (len(ours), len(rest)) else 0


def _fine_edits(base: Lines, side: Lines) -> list[LineEdit]:
    """Lines changed one for one are separate edits, so that two agents can tick overlapping runs."""
    fine = []
    for edit in edits(base, side):
        if len(edit.lines) == edit.end - edit.start:
            fine += [LineEdit(at, at + 1, [line]) for at, line in enumerate(edit.lines, edit.start)]
        else:
            fine.append(edit)
    return fine


def _regions(
    ours: list[LineEdit], theirs: list[LineEdit]
) -> Iterator[tuple[int, int, list[LineEdit], list[LineEdit]]]:
    """Stretches of the base, each with the edits that overlap there. Edits that only touch stay apart."""
    sided = [(edit, side) for side, each in enumerate((ours, theirs)) for edit in each]
    start = end = -1
    group: tuple[list[LineEdit], list[LineEdit]] = ([], [])
    for edit, side in sorted(sided, key=lambda item: item[0][:2]):
        if edit.start >= end and (edit.start, edit.end) != (start, end):
            if any(group):
                yield start, end, *group
            start, group = edit.start, ([], [])
        end = max(end, edit.end)
        group[side].append(edit)
    if any(group):
        yield start, end, *group


def _apply(base: Lines, start: int, end: int, changes: list[LineEdit]) -> list[bytes]:
    lines: list[bytes] = []
    for edit in changes:
        lines += [*base[start : edit.start], *edit.lines]
        start = edit.end
    return [*lines, *base[start:end]]


def _clash(ours: Lines, theirs: Lines) -> Iterator[Lines | _LineClash]:
    shared = common_start(ours, theirs)
    yield ours[:shared]
    yield _LineClash(ours[shared:], theirs[shared:])


def _render(pieces: list[Lines | _LineClash], like: bytes) -> MergedText:
    marked: list[bytes] = []
    favouring_ours: list[bytes] = []
    for piece in pieces:
        if isinstance(piece, _LineClash):
            marked += [OPENING, *piece.ours, SEPARATOR, *piece.theirs, CLOSING]
            favouring_ours += piece.ours
        else:
            marked += piece
            favouring_ours += piece
    return MergedText(text_of(marked, like), text_of(favouring_ours, like))


def _style(text: bytes) -> tuple[bytes, bytes]:
    """Its BOM, if any, and the ending of most of its lines."""
    is_crlf = 2 * text.count(b"\r\n") > text.count(b"\n")
    return _BOM if text.startswith(_BOM) else b"", b"\r\n" if is_crlf else b"\n"
