"""Recording the files as they are. Has its own lock, so that it never waits for a slow sync."""

from __future__ import annotations

from typing import NamedTuple

from taskman.paths import SNAPSHOTS
from taskman.store.capture import capture_under_lock
from taskman.store.clone import Store
from taskman.store.fingerprint import fingerprint_of, read_memo, write_memo
from taskman.vcs.git import Author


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
    author, memo_file = store.author, store.private / "last-snapshot"
    with store.lock(store.private / "snapshot.lock"):
        head, files = store.head(), fingerprint_of(store)
        fingerprint = files and f"{head} {files}"
        memo = read_memo(memo_file)
        if memo.object_id and memo.fingerprint == fingerprint:
            return memo.object_id, False
        commit, recorded = _record(store, head, author)
        write_memo(memo_file, commit, fingerprint)
    return commit, recorded


def _record(store: Store, head: str | None, author: Author) -> tuple[str, bool]:
    git = store.git
    tree = capture_under_lock(store, head).tree
    if head and tree == git.tree_of(head):
        return head, False
    chain = git.ref(SNAPSHOTS)
    if chain and tree == git.tree_of(chain):
        latest = git.parents_of(chain)[0]
        if git.parents_of(latest) == [head]:
            return latest, False
    commit = git.write_commit(tree, [head], "", author)
    # One ref holds them all through a chain of merges, since every ref slows git and jj down.
    git.set_ref(SNAPSHOTS, git.write_commit(tree, [commit, chain or head], "", author))
    return commit, True
