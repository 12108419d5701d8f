"""Telling a file rewritten from an old memory of it from an edit of the file as it is.

The sign of the first: everything that the latest pulls brought is gone, and nothing shows that the writer saw
any of it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from taskman.merge.lines import lines_of, merge_text
from taskman.syncing.stale.similarity import features, is_distinctive, nearest, rework, words

_COMPARED_LINES = 200


class Pull(NamedTuple):
    before: bytes
    after: bytes
    raced: bool = False


class _Reworks(NamedTuple):
    """What the writer's new lines are edits of."""

    proves_seen: bool
    pulled: Counter[str]
    """Pulled lines that seem reworded. A likeness can be chance, so it accounts for that line only."""
    older: bool
    """Whether one is an edit of a line that the pull replaced."""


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
        reworks = _find_reworks(added - lost, dropped, lost, earlier_lines, names)
        # Nobody remembers a file from before it existed, so its one line was replaced on purpose.
        if reworks.proves_seen or (not pull.before and known_lines.total() == added.total() == 1):
            break
        is_short = dropped - reworks.pulled and (gained - reworks.pulled).total() > lost.total()
        if added & lost or reworks.older or is_short:
            remembered = earlier
        candidate = earlier
    return remembered


def is_written_again(deleted: bytes, written: bytes) -> bool:
    """Whether a file has most of what a deleted one of its name had, and so is not a new one."""
    own_lines = set(filter(is_distinctive, _count(deleted)))
    return 2 * len(own_lines.intersection(_count(written))) > len(own_lines)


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


def _find_reworks(
    fresh: Iterable[str],
    dropped: Collection[str],
    lost: Iterable[str],
    neighbours: Collection[str],
    names: Collection[str],
) -> _Reworks:
    pulled_lines, older_lines = (
        [(line, features(line)) for line in islice(lines, _COMPARED_LINES)] for lines in (dropped, lost)
    )
    found = _Reworks(False, Counter(), False)
    for line in islice(fresh, _COMPARED_LINES):
        (to_pulled, pulled), (to_older, older) = nearest(line, pulled_lines), nearest(line, older_lines)
        if to_pulled > to_older and (how := rework(pulled, line, neighbours, names)):
            found.pulled[pulled] = 1
            if how == "certain" and is_distinctive(pulled):
                return found._replace(proves_seen=True)
        elif to_older > to_pulled and rework(older, line):
            found = found._replace(older=True)
    return found
