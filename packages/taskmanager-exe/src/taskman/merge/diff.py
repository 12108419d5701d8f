"""The edits that turn one list of lines into another, in about linear time."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from planwork_core.diff import common_start, longest_rising

# difflib is cubic at worst, so it gets only small stretches that have no unique line to anchor on.
_DIFFLIB_CELLS = 250_000
_MAX_DEPTH = 20


class LineEdit(NamedTuple):
    """`lines` replace `old[start:end]`."""

    start: int
    end: int
    lines: Sequence[bytes]


def edits(old: Sequence[bytes], new: Sequence[bytes], offset: int = 0, depth: int = 0) -> list[LineEdit]:
    """Patience diff. The common start is matched first, so an appended block is found at the end."""
    head = common_start(old, new)
    old, new, offset = old[head:], new[head:], offset + head
    tail = common_start(old[::-1], new[::-1])
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    if not old or not new:
        return [LineEdit(offset, offset + len(old), new)] if old or new else []
    anchors = _anchors(old, new) if depth < _MAX_DEPTH else []
    if not anchors:
        return _unanchored(old, new, offset)
    found = []
    old_at = new_at = 0
    for old_anchor, new_anchor in [*anchors, (len(old), len(new))]:
        if (old_at, new_at) != (old_anchor, new_anchor):
            found += edits(old[old_at:old_anchor], new[new_at:new_anchor], offset + old_at, depth + 1)
        old_at, new_at = old_anchor + 1, new_anchor + 1
    return found


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The longest run, in order on both sides, of lines that each side has once."""
    old_counts, new_counts = Counter(old), Counter(new)
    in_new = {line: at for at, line in enumerate(new) if new_counts[line] == 1 == old_counts[line]}
    in_old = {in_new[line]: at for at, line in enumerate(old) if line in in_new}
    return [(in_old[at], at) for at in longest_rising(in_old)]


def _unanchored(old: Sequence[bytes], new: Sequence[bytes], offset: int) -> list[LineEdit]:
    if len(old) * len(new) > _DIFFLIB_CELLS or set(old).isdisjoint(new):
        return [LineEdit(offset, offset + len(old), new)]
    from difflib import SequenceMatcher

    return [
        LineEdit(offset + start, offset + end, new[new_start:new_end])
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]
