"""The ids that tasks had while fewer markers were known, so that what was stored under them finds them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy

from powerplan.markdown.chapters import Chapter
from powerplan.markdown.ids import chosen_ids
from powerplan.markdown.items import Item
from powerplan.markdown.markers import NO_MARKERS, read_markers, split_markers
from powerplan.markdown.settling import settle_ids

_FIRST_KEYS = ("id", "needs", "excludes", "value", "cost", "chance", "status", "agent")


def former_ids(chapters: Sequence[Chapter], text_of: Callable[[int], str]) -> list[str]:
    """The ids that all entries had then. `text_of` gives what follows the box of the entry at a position."""
    stand_ins = []
    position = 0
    for chapter in chapters:
        stand_in = chapter
        if chapter.has_markers:
            as_then: dict[Item | None, Item] = {}
            for nth, item in enumerate(chapter.items, position):
                as_then[item] = item if item.markers is NO_MARKERS else _as_read_then(item, text_of(nth))
                if parent := as_then.get(item.parent):
                    as_then[item] = copy(as_then[item])
                    as_then[item].parent = parent
            stand_in = copy(chapter)
            stand_in.items = list(as_then.values())
            stand_in.ids = chosen_ids(stand_in.items, chapter.heading.place)
        stand_ins.append(stand_in)
        position += len(chapter.items)
    return settle_ids(stand_ins)


def _as_read_then(item: Item, text: str) -> Item:
    """The item as it was read then: only its first line, back to the last thing that was no marker."""
    words, trailing = split_markers(text)
    count = len(trailing)
    while count and trailing[count - 1].key in _FIRST_KEYS:
        count -= 1
    then = copy(item)
    then.words = words + "".join(each.source for each in trailing[:count])
    then.markers, then.hashed = read_markers(trailing[count:]), ("", -1, "")
    return then
