"""Giving every task an id without writing anything. Users store these, so the hash must never change."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2s
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

from powerplan.markdown.patterns import pattern

if TYPE_CHECKING:
    from powerplan.markdown.blocks import Block
    from powerplan.markdown.chapters import Chapter
    from powerplan.markdown.items import Item

# No vowels, so that an id is never a word; a letter first, so that it is never a number.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_SYMBOLS = _LETTERS + "23456789"
_PAIRS = [first + second for first in _SYMBOLS for second in _SYMBOLS]
_HASHED = pattern(f"[{_LETTERS}][{_SYMBOLS}]{{5}}")
_FIRST_PAIRS = len(_LETTERS) * len(_SYMBOLS)
_MOST_IN_A_SET = 200_000
"""A set finds repeated ids sooner than sorting does, but takes ten times the room."""
# A deferred task is hashed as it was before, so that it keeps its id with no marker.
_DEFERRED = pattern(r" \(deferred from (v[0-9][\w.-]*)(?::.*)?\)$")


def first_choices(block: Block, items: list[Item], place: str) -> Sequence[str]:
    """Each item's own `[id: x]`, else its leading label, else its hash: its id unless another wants it."""
    known = block.ids
    if len(known) != len(items) + 1 or known[0] != place:
        known = block.ids = (place, *chosen_ids(items, place))
    return known[1:]


def chosen_ids(items: list[Item], place: str) -> list[str]:
    chosen: dict[Item | None, str] = {}
    for item in items:
        chosen[item] = item.markers.id or item.label or _hash(chosen.get(item.parent, place), item.words, 0)
    return list(chosen.values())


def made_up_id(place: str, words: str, twin: int = 0) -> str:
    """For a tool to write down."""
    return _hash(place, words, twin)


def is_hashed(id: str) -> bool:
    """Whether it has the form of an id that nobody chose."""
    return _HASHED.fullmatch(id) is not None


def settle_ids(chapters: Sequence[Chapter]) -> list[str]:
    """The ids of all items. A name that several have is no one's; the first of twins keeps the hash."""
    ids = list(chain.from_iterable([chapter.ids for chapter in chapters]))
    if len(ids) <= _MOST_IN_A_SET and len(set(ids)) == len(ids):
        return ids
    wanted = sorted(ids)
    contested = {id for id, following in pairwise(wanted) if id == following}
    # Only chapters with a contested id are gone through again.
    starts = accumulate([len(chapter.ids) for chapter in chapters], initial=0)
    disputed = [pair for pair in zip(starts, chapters, strict=False) if not contested.isdisjoint(pair[1].ids)]
    items = [item for _, chapter in disputed for item in chapter.items]
    written = Counter([item.markers.id for item in items if item.markers.id])
    taken = {*written, *[item.label for item in items if item.label and not item.markers.id]}
    unsettled = {id for _, chapter in disputed for id in chapter.ids}
    twins: dict[tuple[str, str], int] = {}
    for start, chapter in disputed:
        chosen: dict[Item | None, str] = {}
        for position, item in enumerate(chapter.items, start):
            id, own = ids[position], item.markers.id
            if not (written[own] == 1 if own else item.label and id not in contested):
                place = chosen.get(item.parent, chapter.heading.place)
                twin = twins.get((place, item.words), 0)
                while (id := _hashed(item, place, twin)) in taken or (
                    id not in unsettled and _holds(wanted, id)
                ):
                    twin += 1
                twins[place, item.words] = twin + 1
                taken.add(id)
            ids[position] = chosen[item] = id
    return ids


def _holds(ordered: list[str], id: str) -> bool:
    position = bisect_left(ordered, id)
    return id in ordered[position : position + 1]


def _hashed(item: Item, place: str, twin: int) -> str:
    last = item.hashed
    if last[0] != place or last[1] != twin:
        last = item.hashed = (place, twin, _hash(place, item.words, twin))
    return last[2]


def _hash(place: str, words: str, twin: int) -> str:
    if words.endswith(")") and (note := _DEFERRED.search(words)):
        place, words = note[1].casefold(), words[: note.start()]
    digest = blake2s(f"{place}\n{' '.join(words.split())}\n{twin}".encode(), digest_size=8).digest()
    rest, first = divmod(int.from_bytes(digest, "big"), _FIRST_PAIRS)
    rest, second = divmod(rest, len(_PAIRS))
    return _PAIRS[first] + _PAIRS[second] + _PAIRS[rest % len(_PAIRS)]
