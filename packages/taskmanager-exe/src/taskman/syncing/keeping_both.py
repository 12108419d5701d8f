"""Settling conflicts where nobody is there to ask, by keeping both sides."""

from __future__ import annotations

from collections.abc import Iterable

from taskman.merge.conflict_markers import only_side, without_markers
from taskman.merge.files import BESIDE, Version, is_structured, name_of_copy
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.journal import Journal


def keep_both_sides(store: Store, journal: Journal, paths: Iterable[str]) -> None:
    """Lines stand one after the other. Where that would break a file, the other side becomes a copy."""
    edits: dict[str, tuple[Version | None, Version | None]] = {}
    for path in paths:
        marked, other = (atomic_swap.read(store.root / name) for name in (path, path + BESIDE))
        if other:
            edits[path + BESIDE] = (other, None)
        elif marked and is_structured(path):
            ours, theirs = (only_side(marked.data, ours=side) for side in (True, False))
            edits[path] = (marked, marked._replace(data=without_markers(ours or theirs)))
            other = marked._replace(data=without_markers(theirs)) if ours and theirs != ours else None
        elif marked:
            edits[path] = (marked, marked._replace(data=without_markers(marked.data)))
        if other and other.data:
            edits[name_of_copy(path, other)] = (None, other)
        store.state["conflicts"].pop(path, None)
    journal.apply(edits)
