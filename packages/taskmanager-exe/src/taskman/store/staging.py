"""taskman's own git index, through which every tree is made. Plain git gets a copy when HEAD moves."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from taskman.errors import ProgramFailed
from taskman.store.clone import Store
from taskman.vcs.repository import TreeEntry


class Staged(NamedTuple):
    """What the index holds. It is noted beside it, since the next tree that is needed is mostly the same."""

    tree: str = ""
    start: str = ""
    """The tree onto which the files on disk were read to get it, if they were."""
    fingerprint: str = ""
    """Of those files."""


def staging(store: Store) -> AbstractContextManager[None]:
    """The index's lock, which also orders all recordings of the files."""
    return store.lock(store.private / "snapshot.lock")


def staged(store: Store) -> Staged:
    with suppress(FileNotFoundError):
        return Staged(*(store.private / "staged").read_text("ascii", "replace").split()[:3])
    return Staged()


def run_on_index(store: Store, *arguments: str, feed: bytes = b"") -> bytes:
    env = {"GIT_INDEX_FILE": str(store.private / "index"), "GIT_WORK_TREE": str(store.root)}
    return store.git.run(*arguments, env=env, feed=feed)


def begin_with(store: Store, tree: str) -> None:
    """Make the index hold this tree, to be changed."""
    index = store.private / "index"
    is_there = staged(store).tree == tree and index.exists()
    for leftover in ("staged", "index.lock"):
        (store.private / leftover).unlink(missing_ok=True)
    if not is_there:
        try:
            run_on_index(store, "read-tree", "--reset", tree)  # It keeps what it knows of unchanged files.
        except ProgramFailed:
            index.unlink(missing_ok=True)
            run_on_index(store, "read-tree", tree)


def finish_tree(store: Store, start: str = "", fingerprint: str = "") -> str:
    tree = run_on_index(store, "write-tree").decode().strip()
    _note(store, Staged(tree, start, fingerprint))
    return tree


def tree_with(store: Store, commit: str, entries: Mapping[str, TreeEntry | None]) -> str:
    """The commit's tree with these files replaced or removed."""
    removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
    removal = ("0", "0" * len(commit))
    rows = "".join(f"{' '.join(entry or removal)}\t{path}\0" for path, entry in removals_first)
    with staging(store):
        begin_with(store, store.git.tree_of(commit))
        run_on_index(store, "update-index", "-z", "--index-info", feed=os.fsencode(rows))
        return finish_tree(store)


def move_head(store: Store, commit: str, other_refs: Mapping[str, str] | None = None) -> None:
    """The copy of the index is made aside, so that a kill leaves jj no lock to trip over."""
    store.git.set_refs({"HEAD": commit, **(other_refs or {})})
    tree, index, copy = store.git.tree_of(commit), store.private / "index", store.private / "index-copy"
    with staging(store):
        if staged(store).tree != tree or not index.exists():
            begin_with(store, tree)
            _note(store, Staged(tree))
        copy.write_bytes(index.read_bytes())
        written = index.stat().st_mtime_ns  # git reads again the files that are no older than this.
        os.utime(copy, ns=(written, written))
        with suppress(PermissionError):
            os.replace(copy, store.git.git_dir / "index")


def _note(store: Store, what: Staged) -> None:
    (store.private / "staged").write_text(" ".join(what), "ascii")
