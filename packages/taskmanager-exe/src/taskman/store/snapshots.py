"""Recording the files as they are. Has its own lock, so that it never waits for a slow sync."""

from __future__ import annotations

from typing import NamedTuple

from taskman.errors import CutShort, ProgramFailed
from taskman.paths import SNAPSHOTS
from taskman.store.clone import Store
from taskman.vcs.git import EMPTY_TREE

_READ_ATTEMPTS = 20


class Snapshot(NamedTuple):
    rev: str
    """A revision that holds the files as they are now."""
    recorded: bool
    """False if it existed already."""


def snapshot(store: Store) -> Snapshot:
    """Keep the present version of every file, unnamed and in this clone only."""
    git, author = store.git, store.author
    with store.lock(store.private / "snapshot.lock"):
        names = ("HEAD", "HEAD^{tree}", SNAPSHOTS, f"{SNAPSHOTS}^", f"{SNAPSHOTS}^^{{tree}}")
        head, head_tree, chain, latest, latest_tree = git.resolve(*names)
        tree = _read_files(store, head)
        for commit, its_tree in ((head, head_tree), (latest, latest_tree)):
            if commit and tree == its_tree:
                return Snapshot(commit[:12], recorded=False)
        commit = git.write_commit(tree, [head], "", author)
        # One ref holds them all through a chain of merges, since every ref slows git and jj down.
        link = git.write_commit(tree, [commit, chain or head], "", author)
        git.clear_abandoned_locks(SNAPSHOTS)
        git.run("update-ref", SNAPSHOTS, link)
    return Snapshot(commit[:12], recorded=True)


def capture(store: Store, head: str | None) -> str:
    """The tree of the files on disk."""
    with store.lock(store.private / "snapshot.lock"):
        return _read_files(store, head)


def _read_files(store: Store, head: str | None) -> str:
    env = {"GIT_INDEX_FILE": str(store.private / "index"), "GIT_WORK_TREE": str(store.root)}
    (store.private / "index.lock").unlink(missing_ok=True)
    for attempts_left in reversed(range(_READ_ATTEMPTS)):
        try:
            # Starting from HEAD keeps a pulled file that the store's .gitignore would pass over.
            store.git.run("read-tree", "--reset", head or EMPTY_TREE, env=env)
            store.git.run("add", "--all", "--no-warn-embedded-repo", env=env)
            break
        except ProgramFailed as failure:
            # git gives up when a file shrinks or vanishes under it, as an editor's temporary file does.
            if isinstance(failure, CutShort):
                raise
            if not attempts_left:
                hint = (
                    f"Make what it names readable, move it away, or list it in {store.root / '.gitignore'}."
                )
                raise ProgramFailed(failure.message, hint, **failure.details) from None
            for name in ("index", "index.lock"):
                (store.private / name).unlink(missing_ok=True)
    return store.git.run("write-tree", env=env).decode().strip()
