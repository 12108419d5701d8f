"""Recording the files as they are. Has its own lock, so that it never waits for a slow sync."""

from __future__ import annotations

from typing import NamedTuple

from taskman.paths import SNAPSHOTS
from taskman.store.authorship import Authorship
from taskman.store.capture import capture_under_lock, capturing
from taskman.store.clone import Store
from taskman.store.fingerprint import fingerprint_of, read_memo, write_memo
from taskman.store.spare_copy import keep_spare_copy


class Snapshot(NamedTuple):
    rev: str
    """A revision that holds the files as they are now."""
    recorded: bool
    """False if it existed already."""


def snapshot(store: Store) -> Snapshot:
    """Keep the present version of every file, unnamed and unshared."""
    commit, recorded = present_commit(store)
    return Snapshot(commit[:12], recorded)


def present_commit(store: Store, authorship: Authorship | None = None) -> tuple[str, bool]:
    """A commit of the files as they are, and whether it is new. Starts no program if none was touched."""
    authorship, memo_file = authorship or Authorship(store.author.name), store.private / "last-snapshot"
    with capturing(store):
        head, files = store.head(), fingerprint_of(store)
        fingerprint = files and f"{head} {files}"
        memo = read_memo(memo_file)
        if memo.object_id and memo.fingerprint == fingerprint:
            return memo.object_id, False
        commit, recorded = _record(store, head, authorship)
        write_memo(memo_file, commit, fingerprint)
    return commit, recorded


def _record(store: Store, head: str | None, authorship: Authorship) -> tuple[str, bool]:
    git = store.git
    tree, chain = capture_under_lock(store, head).tree, git.ref(SNAPSHOTS)
    latest = git.parents_of(chain)[0] if chain else None
    last_version = latest if latest and git.parents_of(latest) == [head] else head
    if last_version and tree == git.tree_of(last_version):
        return last_version, False
    commit = git.write_commit(tree, [head], "", store.author)
    # One ref holds them all through a chain of merges, since every ref slows git and jj down.
    link = git.write_commit(tree, [commit, chain or head], authorship.as_message(), store.author)
    git.set_refs({SNAPSHOTS: link})
    keep_spare_copy(store, SNAPSHOTS)
    return commit, True
