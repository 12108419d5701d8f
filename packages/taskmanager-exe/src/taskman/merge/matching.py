"""Following lines from one text into another. Only the very same words count, never a likeness."""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from taskman.merge.diff import edits
from taskman.merge.outline import LIST_MARKER

BOX = re.compile(rb"\[(.)\](?:\s+|$)")
_OPEN = b" "
_LONGER_LINES_TRIED = 20


class Gist(NamedTuple):
    """A line without its bullet or number, spacing and strike-through."""

    words: bytes
    box: bytes | None


class Hunk(NamedTuple):
    """The positions of lines that differ, in the old text and in the new."""

    old: range
    new: range


class Matching(NamedTuple):
    places: list[int | None]
    """Where each old line is in the new text."""
    hunks: list[Hunk]
    dropped: list[int]
    """The old lines that have no place, blank ones aside."""
    fresh: list[int]
    """The new lines that stand for no old one, blank ones aside."""


@lru_cache(maxsize=1 << 14)  # Each version of a file has nearly the same lines.
def gist(line: bytes) -> Gist:
    marker = LIST_MARKER.match(line)
    text = line[marker.end() :] if marker else line
    box = BOX.match(text)
    words = b" ".join(text[box.end() if box else 0 :].replace(b"~~", b"").replace(b"\xc2\xa0", b" ").split())
    return Gist(words, box[1].lower() if box else None)


def match(old: Sequence[bytes], new: Sequence[bytes], *, exactly: bool = False) -> Matching:
    """Lines that stayed or moved. Unless `exactly`, also those that were ticked or begin a longer line."""
    places: list[int | None] = []
    hunks = []
    new_at = 0
    for start, end, lines in edits(old, new):
        same = start - len(places)
        places += [*range(new_at, new_at + same), *[None] * (end - start)]
        hunks.append(Hunk(range(start, end), range(new_at + same, new_at + same + len(lines))))
        new_at += same + len(lines)
    places += range(new_at, len(new))
    dropped = [at for hunk in hunks for at in hunk.old if old[at].strip()]
    fresh = [at for hunk in hunks for at in hunk.new if new[at].strip()]
    if dropped and fresh:
        pool = LinePool((at, new[at]) for at in fresh)
        for take in (pool.take_same,) if exactly else (pool.take_same, pool.take_grown):
            for at in dropped:
                places[at] = take(old[at])
            dropped = [at for at in dropped if places[at] is None]
        taken = set(places)
        fresh = [at for at in fresh if at not in taken]
    return Matching(places, hunks, dropped, fresh)


class LinePool:
    """Numbered lines, each of which can stand for one other."""

    def __init__(self, lines: Iterable[tuple[int, bytes]]) -> None:
        self._left: dict[bytes, dict[bytes | None, deque[int]]] = defaultdict(lambda: defaultdict(deque))
        for at, line in lines:
            words, box = gist(line)
            self._left[words][box].append(at)
        self._in_order = sorted(self._left)

    def take_same(self, line: bytes) -> int | None:
        words, box = gist(line)
        left = self._left.get(words, {}).get(box)
        return left.popleft() if left else None

    def take_grown(self, line: bytes) -> int | None:
        left = self._grown(line)
        return left.popleft() if left else None

    def has(self, line: bytes) -> bool:
        return self._grown(line) is not None

    def _grown(self, line: bytes) -> deque[int] | None:
        """The same words with any box, or longer ones that take no tick back."""
        words, box = gist(line)
        start = bisect_left(self._in_order, words)
        for other in self._in_order[start : start + _LONGER_LINES_TRIED]:
            if other != words and not _begins(other, words):
                continue
            for other_box, left in self._left[other].items():
                if left and (other == words or box in (None, _OPEN, other_box)):
                    return left
        return None


def _begins(longer: bytes, words: bytes) -> bool:
    """Where a word ends: `port 80` does not begin `port 8080`, nor `v1` `v1.2`."""
    if not longer.startswith(words):
        return False
    text, rest = words.decode(errors="replace"), longer[len(words) :].decode(errors="replace")
    if not any(map(str.isalnum, text)):
        return False
    is_unspaced_script = text[-1] >= "\u2e80" or "\u0e00" <= text[-1] <= "\u0eff"
    return is_unspaced_script or not text[-1].isalnum() or not re.match(r"[-./:,]?\w", rest, re.UNICODE)
