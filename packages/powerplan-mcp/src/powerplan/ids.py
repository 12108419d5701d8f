"""Giving every task an id without writing anything. Users store these, so the hash must never change."""

from __future__ import annotations

from collections import Counter
from hashlib import blake2s

from powerplan.model import Task

# No vowels, so that an id is never a word; a letter first, so that it is never a number.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_SYMBOLS = _LETTERS + "23456789"
_PAIRS = [first + second for first in _SYMBOLS for second in _SYMBOLS]
_FIRST_PAIRS = len(_LETTERS) * len(_SYMBOLS)


def assign_ids(tasks: list[Task]) -> None:
    """A task's own `[id: x]`, else its leading label, where that is unique; else a hash."""
    written = Counter([task.item.markers.id for task in tasks])
    labels = Counter([task.item.label for task in tasks if not task.item.markers.id])
    taken = {*written, *labels}
    twins: dict[str, int] = {}
    for task in tasks:
        item = task.item
        if own := item.markers.id:
            if written[own] == 1:
                task.id = own
                continue
        elif item.label and labels[item.label] == 1 and item.label not in written:
            task.id = item.label
            continue
        place = task.parent.id if task.parent else task.section.heading.place
        hashed_in, first_choice = item.hashed
        if hashed_in != place:
            first_choice = _hash(place, item.words, 0)
            item.hashed = (place, first_choice)
        choice = first_choice
        while choice in taken:
            twins[first_choice] = twins.get(first_choice, 0) + 1
            choice = _hash(place, item.words, twins[first_choice])
        taken.add(choice)
        task.id = choice


def _hash(place: str, words: str, twin: int) -> str:
    digest = blake2s(f"{place}\n{' '.join(words.split())}\n{twin}".encode(), digest_size=8).digest()
    rest, first = divmod(int.from_bytes(digest, "big"), _FIRST_PAIRS)
    rest, second = divmod(rest, len(_PAIRS))
    return _PAIRS[first] + _PAIRS[second] + _PAIRS[rest % len(_PAIRS)]
