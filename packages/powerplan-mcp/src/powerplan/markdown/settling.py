"""Settling ids that several tasks of one plan want."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

from powerplan.markdown.chapters import Chapter
from powerplan.markdown.ids import made_up_id
from powerplan.markdown.items import Item

_MOST_IN_A_SET = 200_000
"""A set finds repeated ids sooner than sorting does, but takes ten times the room."""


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
        last = item.hashed = (place, twin, made_up_id(place, item.words, twin))
    return last[2]
