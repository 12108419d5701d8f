"""Open conflicts: showing them, and keeping their markers out of history until they are settled."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from taskman.errors import Conflict
from taskman.merge.conflict_markers import (
    bare_markers,
    has_leftover_marker,
    only_side,
    their_side,
    without_markers,
)
from taskman.merge.files import BESIDE, Version, is_structured, name_of_copy
from taskman.paths import ARCHIVE
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.journal import Journal
from taskman.store.snapshots import snapshot
from taskman.syncing.stale.notices import SHOWN_BYTES, Undone, listing, mark_shown, signed


def require_resolved(store: Store, changed: Mapping[str, Version | None]) -> None:
    """Refuse changes that hold markers, even half-removed ones. Otherwise the conflicts are over."""
    open_conflicts = store.state.conflicts
    # By base name, so that a conflict is followed into the archive.
    innocent = {os.path.basename(path): count for path, count in open_conflicts.items()}
    # A conflicted file is no change any more if plain jj has committed it, markers and all.
    files = {path: atomic_swap.read(store.root / path) for path in open_conflicts} | dict(changed)
    unresolved = {path for path in open_conflicts if os.path.lexists(store.root / (path + BESIDE))}
    for path, version in files.items():
        allowed = innocent.get(os.path.basename(path))
        if version and version.is_text:
            surplus = allowed is not None and bare_markers(version.data) > allowed
            if surplus or has_leftover_marker(version.data):
                unresolved.add(path)
    if unresolved:
        raise _conflict_in(store, unresolved)
    if open_conflicts:
        open_conflicts.clear()
        store.save()


def keep_both_sides(store: Store, paths: Iterable[str]) -> None:
    """Where nobody is there to ask. If both in one file would break it, the other side becomes a copy."""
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
        store.state.conflicts.pop(path, None)
    Journal(store).apply(edits)


def stop_at_conflicts(store: Store) -> None:
    if store.state.conflicts:
        raise _conflict_in(store, store.state.conflicts)


@contextmanager
def showing_conflicts(store: Store, room: int = SHOWN_BYTES) -> Iterator[None]:
    """Under the clone's lock. The agent may drop those of the other side's lines that a refusal shows."""
    try:
        yield
    except Conflict:
        mark_shown(store, _their_sides(store, store.state.conflicts), room)
        store.save()
        snapshot(store)  # No checkpoint holds what was written meanwhile.
        raise


def _their_sides(store: Store, paths: Collection[str]) -> list[Undone]:
    versions = {path: atomic_swap.read(store.root / path) for path in sorted(paths)}
    return [
        Undone(path, signed("+", their_side(version.data))) for path, version in versions.items() if version
    ]


def _conflict_in(store: Store, paths: Collection[str]) -> Conflict:
    files = sorted(paths)
    copies = [path + BESIDE for path in files if os.path.lexists(store.root / (path + BESIDE))]
    steps = []
    if len(copies) < len(files):
        steps.append(
            "Edit each file to what it should say and remove the <<<<<<<, ======= and >>>>>>> lines "
            "(an empty side deleted that text or the file)."
        )
    if copies:
        steps.append(
            f"The other version is in {', '.join(copies)}: keep the one you want and delete that copy."
        )
    for path in files:
        archived = f"{ARCHIVE}/{os.path.basename(path)}"
        if archived != path and (store.root / archived).exists():
            steps.append(f"{path} was archived meanwhile: copy its new lines to {archived}, then delete it.")
    headline = f"Conflict in {', '.join(files)} (in {store.root}). Nothing was pushed."
    return Conflict(
        "\n".join([headline, *listing(_their_sides(store, files), "Theirs in {}:")]),
        f"{' '.join(steps)} Then sync again. Both sides stay in history.",
        files=files,
    )
