"""Recording the files as they are. Has its own lock, so that it never waits for a slow sync."""

from __future__ import annotations

import os
import time
import zlib
from contextlib import suppress
from typing import NamedTuple

from taskman.paths import SNAPSHOTS
from taskman.store.capture import capture_under_lock, files_on_disk
from taskman.store.clone import Store
from taskman.vcs.git import Author

_SECOND = 10**9
_CLOCK_TICK, _COARSE_CLOCK_TICK = _SECOND // 50, 2 * _SECOND


class Snapshot(NamedTuple):
    rev: str
    """A revision that holds the files as they are now."""
    recorded: bool
    """False if it existed already."""


def snapshot(store: Store) -> Snapshot:
    """Keep the present version of every file, unnamed and in this clone only."""
    commit, recorded = present_commit(store)
    return Snapshot(commit[:12], recorded)


def present_commit(store: Store) -> tuple[str, bool]:
    """A commit of the files as they are, and whether it is new. Starts no program if none was touched."""
    author, memo = store.author, store.private / "last-snapshot"
    with store.lock(store.private / "snapshot.lock"):
        fingerprint = _fingerprint(store)
        with suppress(FileNotFoundError):
            remembered, _, commit = memo.read_text(encoding="ascii", errors="replace").rpartition(" ")
            if remembered == fingerprint and len(commit) == 40:
                return commit, False
        commit, recorded = _record(store, author)
        memo.write_text(f"{fingerprint or 'unsettled'} {commit}", encoding="ascii")
    return commit, recorded


def _record(store: Store, author: Author) -> tuple[str, bool]:
    git = store.git
    names = ("HEAD", "HEAD^{tree}", SNAPSHOTS, f"{SNAPSHOTS}^", f"{SNAPSHOTS}^^{{tree}}", f"{SNAPSHOTS}^^")
    head, head_tree, chain, latest, latest_tree, latest_parent = git.resolve(*names)
    tree = capture_under_lock(store, head).tree
    if head and tree == head_tree:
        return head, False
    if latest and (tree, head) == (latest_tree, latest_parent):
        return latest, False
    commit = git.write_commit(tree, [head], "", author)
    # One ref holds them all through a chain of merges, since every ref slows git and jj down.
    link = git.write_commit(tree, [commit, chain or head], "", author)
    git.clear_abandoned_locks(SNAPSHOTS)
    git.run("update-ref", SNAPSHOTS, link)
    return commit, True


def _fingerprint(store: Store) -> str | None:
    """Of HEAD and the files' sizes and times. None while a further write could leave those the same."""
    now = time.time_ns()
    marks = []
    for entry in files_on_disk(store.root):
        with suppress(FileNotFoundError):
            status = os.lstat(entry)
            tick = _CLOCK_TICK if status.st_mtime_ns % _SECOND else _COARSE_CLOCK_TICK
            if max(status.st_mtime_ns, status.st_ctime_ns) > now - tick:
                return None
            marks.append((entry.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    data = ascii(marks).encode()
    return f"{store.head()} {zlib.crc32(data)} {zlib.adler32(data)}"
