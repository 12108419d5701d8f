"""Recording the files as they are. Has its own lock, so that it never waits for a slow sync."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from taskman.errors import ProgramFailed
from taskman.paths import CLONE, SNAPSHOTS, SPARE_COPIES, TRACKING
from taskman.store.capture import capture
from taskman.store.clone import Store
from taskman.store.staging import staging


class Replacement(NamedTuple):
    """An edit that a hook saw. Whoever names a line to change it has seen it."""

    file: str
    old: str
    new: str
    everywhere: bool = False


class Authorship(NamedTuple):
    """What a snapshot knows about the write that it records."""

    writer: str | None
    """The agent, or the session of one that has no name. None guards the new lines against everyone."""
    replacements: Sequence[Replacement] = ()
    exact_file: str | None = None
    """The file that taskman itself changed, just as it was asked to."""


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
    git, message = store.git, json.dumps(authorship or Authorship(store.author.name))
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


def keep_spare_copy(store: Store, ref: str = "HEAD") -> None:
    """Copy what only a worktree has to the main clone: `git worktree remove` deletes a clone unasked."""
    main = store.sibling(store.project / CLONE)
    if main.root == store.root or not main.is_set_up:
        return
    with suppress(ProgramFailed, OSError):  # A sandbox may forbid it. The commit itself is made.
        commit, spare = store.git.ref(ref), spare_ref(store, ref)
        if commit and commit not in (store.git.ref(TRACKING), copied := main.git.ref(spare)):
            main.git.take(commit, store.git, [main.head(), copied])
            main.git.set_refs({spare: commit})


def spare_ref(store: Store, ref: str = "HEAD") -> str:
    return f"{SPARE_COPIES}/{store.state.clone}{'-snapshots' if ref == SNAPSHOTS else ''}"
