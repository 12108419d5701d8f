"""Recording the files as they are. Has its own lock, so that it never waits for a slow sync."""

from typing import NamedTuple

from taskman.paths import SNAPSHOTS
from taskman.store.authorship import Authorship
from taskman.store.capture import capture
from taskman.store.clone import Store
from taskman.store.spare_copy import keep_spare_copy
from taskman.store.staging import staging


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
    git, message = store.git, (authorship or Authorship(store.author.name)).as_message()
    with staging(store):
        head, chain = store.head(), git.ref(SNAPSHOTS)
        tree = capture(store, head).tree
        latest = git.parents_of(chain)[0] if chain else None
        last_version = latest if latest and git.parents_of(latest) == [head] else head
        if last_version and tree == git.tree_of(last_version):
            return last_version, False
        commit = git.write_commit(tree, [head], "", store.author)
        # One ref holds them all through a chain of merges, since every ref slows git and jj down.
        git.set_refs({SNAPSHOTS: git.write_commit(tree, [commit, chain or head], message, store.author)})
        keep_spare_copy(store, SNAPSHOTS)
    return commit, True
