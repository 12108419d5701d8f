"""Reading the files on disk into git, less the new ones that must stay on this machine."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from planwork_core.secret_files import as_gitignore
from taskman.errors import CutShort, ProgramFailed
from taskman.paths import PASSING_PREFIX
from taskman.store.clone import Store
from taskman.store.fingerprint import files_on_disk, fingerprint_of, read_memo, write_memo

_READ_ATTEMPTS = 20
_NEVER_HELD = (".md", ".markdown", ".gitkeep", ".gitignore")
_STORES_RULES = ("--exclude=/.jj/", "--exclude-per-directory=.gitignore")


class Captured(NamedTuple):
    tree: str
    held: list[str]
    """New files that look secret, or that the user's git ignores."""


def capturing(store: Store) -> AbstractContextManager[None]:
    """The lock that orders all recordings of the files."""
    return store.lock(store.private / "snapshot.lock")


def capture(store: Store, head: str | None) -> Captured:
    with capturing(store):
        return capture_under_lock(store, head)


def capture_under_lock(store: Store, head: str | None) -> Captured:
    """Starts no program if the files are still as they were when they last gave the tree of `head`."""
    if not head and not any(files_on_disk(store.root)):
        return Captured(store.git.empty_tree, [])
    head_tree, fingerprint = store.git.tree_of(head), fingerprint_of(store)
    memo_file = store.private / "last-capture"
    memo = read_memo(memo_file)
    if fingerprint and memo == (head_tree, fingerprint):
        return Captured(head_tree, [])
    memo_file.unlink(missing_ok=True)
    held = _fill_index(store, head_tree, has_tree=memo.object_id == head_tree)
    tree = store.git.tree_from(store.private / "index")
    # What is held back also depends on ignore files outside the store.
    write_memo(memo_file, tree, None if held else fingerprint)
    return Captured(tree, held)


def _fill_index(store: Store, tree: str, *, has_tree: bool) -> list[str]:
    """Gives the files that it held back."""
    index, lock = store.private / "index", store.private / "index.lock"
    lock.unlink(missing_ok=True)
    attempts = 0
    while True:
        try:
            # Starting from HEAD keeps a pulled file that the store's .gitignore would pass over.
            if not (has_tree and index.exists()):
                in_work_tree(store, "read-tree", "--reset", tree)
            return _add_files(store)
        except CutShort:
            raise
        except ProgramFailed as failure:
            # git gives up when a file shrinks or vanishes under it, as an editor's temporary file does.
            attempts += 1
            if attempts == _READ_ATTEMPTS:
                ignore_file = store.root / ".gitignore"
                hint = f"Make what it names readable, move it away, or list it in {ignore_file}."
                raise ProgramFailed(failure.message, hint, **failure.details) from None
            index.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


def in_work_tree(store: Store, *arguments: str, feed: bytes = b"") -> bytes:
    env = {"GIT_INDEX_FILE": str(store.private / "index"), "GIT_WORK_TREE": str(store.root)}
    return store.git.run(*arguments, env=env, feed=feed)


def _add_files(store: Store) -> list[str]:
    """Gives those that it held back."""
    if all(_is_never_held(entry.name) for entry in files_on_disk(store.root)):
        # The patterns are for a file that appears at this very moment.
        setting = f"core.excludesFile={_secret_patterns(store)}"
        in_work_tree(store, "-c", setting, "add", "--all", "--no-warn-embedded-repo")
        return []
    in_work_tree(store, "add", "--update")
    # A repository inside the store is listed as a folder.
    new = [name for name in _new_files(store) if not name.endswith("/") and PASSING_PREFIX not in name]
    held = {name for name in new if not _is_never_held(name)}
    if held:
        rules = (f"--exclude-from={file}" for file in (*_users_ignore_files(store), _secret_patterns(store)))
        held.intersection_update(_new_files(store, "--ignored", *rules))
    if allowed := [name for name in new if name not in held]:
        names = os.fsencode("".join(f"{name}\0" for name in allowed))
        in_work_tree(store, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=names)
    return sorted(held)


def _is_never_held(name: str) -> bool:
    return name.lower().endswith(_NEVER_HELD)


def _new_files(store: Store, *options: str) -> list[str]:
    in_any_case = ("-c", "core.ignoreCase=true") if options else ()
    listed = in_work_tree(store, *in_any_case, "ls-files", "-z", "--others", *_STORES_RULES, *options)
    return os.fsdecode(listed).split("\0")[:-1]


def _secret_patterns(store: Store) -> Path:
    """git reads them from a file, and lets the store's own .gitignore overrule that."""
    file, patterns = store.private / "secret-patterns", as_gitignore().encode()
    if not file.exists() or file.read_bytes() != patterns:
        file.write_bytes(patterns)
    return file


def _users_ignore_files(store: Store) -> list[Path]:
    """The global one and the project's."""
    project = store.root.parent
    named = store.programs.users_git(project).attempt("config", "--path", "core.excludesFile").text
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    files = (project / named if named else settings / "git" / "ignore", project / ".gitignore")
    return [file for file in files if file.is_file()]
