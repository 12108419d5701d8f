"""Telling a file rewritten from an old memory of it from an edit of the file as it is.

The sign of the first: everything that the latest pulls brought is gone, and nothing shows that the writer saw
any of it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Literal, NamedTuple

from taskman.likeness import features, is_distinctive, is_rework, nearest, words
from taskman.merge import lines_of, merge_text

_COMPARED_LINES = 200


class Pull(NamedTuple):
    before: bytes
    after: bytes
    raced: bool = False


def remembered_version(
    known: bytes, written: bytes, pulls: Iterable[Pull], agents: Iterable[str] = ()
) -> bytes | None:
    """The older text that `written` was made from, or None if it is an edit of `known`. Newest pull first."""
    known_lines, written_lines = _count(known), _count(written)
    removed, added = known_lines - written_lines, written_lines - known_lines
    candidate, remembered = known, None
    names: set[str] = set()
    for pull in pulls:
        if _was_edited_since(pull, candidate):
            break
        earlier = merge_text(pull.after, candidate, pull.before).favouring_ours
        earlier_lines = _count(earlier)
        if _keeps_news(earlier_lines, _count(candidate), removed):
            if pull.raced:
                continue
            break
        gained, lost = known_lines - earlier_lines, earlier_lines - known_lines
        dropped = gained & removed
        names.update(word for agent in agents for word in words(agent))
        reworked = _reworked_side(added - lost, dropped, lost, earlier_lines, names)
        # Nobody remembers a file from before it existed, so its one line was replaced on purpose.
        if reworked == "pulled" or (not pull.before and known_lines.total() == added.total() == 1):
            break
        if added & lost or reworked == "older" or (dropped and gained.total() > lost.total()):
            remembered = earlier
        candidate = earlier
    return remembered


def _count(text: bytes) -> Counter[str]:
    lines = b"\n".join(lines_of(text)).decode(errors="replace").split("\n")
    return Counter(filter(None, map(str.strip, lines)))


def _was_edited_since(pull: Pull, later: bytes) -> bool:
    """Whoever has changed a pull's lines has seen that pull."""
    brought = _count(pull.after).keys() - _count(pull.before).keys()
    return any(map(is_distinctive, brought - _count(later).keys()))


def _keeps_news(before: Counter[str], after: Counter[str], removed: Counter[str]) -> bool:
    """Whether a line survives that the writer can only have from this pull. Anyone may tick a box."""
    ticked = {tuple(words(line)) for line in before - after}
    kept = (line for line in after if line not in before and line not in removed)
    return any(is_distinctive(line) and tuple(words(line)) not in ticked for line in kept)


def _reworked_side(
    fresh: Iterable[str],
    dropped: Iterable[str],
    lost: Iterable[str],
    neighbours: Iterable[str],
    names: Collection[str],
) -> Literal["pulled", "older"] | None:
    """Whether the writer's new lines rework pulled lines, or the older ones that those replaced."""
    pulled_lines, older_lines = (
        [(line, features(line)) for line in islice(lines, _COMPARED_LINES)]
        for lines in ([line for line in dropped if is_distinctive(line)] or dropped, lost)
    )
    reworks_older = False
    for line in islice(fresh, _COMPARED_LINES):
        (to_pulled, pulled), (to_older, older) = nearest(line, pulled_lines), nearest(line, older_lines)
        if to_pulled > to_older and is_rework(pulled, line, neighbours, names):
            return "pulled"
        reworks_older |= to_older > to_pulled and is_rework(older, line)
    return "older" if reworks_older else None
