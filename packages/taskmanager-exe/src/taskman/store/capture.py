"""Reading the files on disk into git, less the new ones that must stay on this machine."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.secret_files import as_gitignore
from taskman.errors import CutShort, ProgramFailed
from taskman.paths import PASSING_PREFIX
from taskman.store.clone import Store
from taskman.vcs.git import EMPTY_TREE, user_environment

_READ_ATTEMPTS = 20
_NEVER_HELD = (".md", ".markdown", ".gitkeep", ".gitignore")
_STORES_RULES = ("--exclude=/.jj/", "--exclude-per-directory=.gitignore")


class Captured(NamedTuple):
    tree: str
    held: list[str]
    """New files that look secret, or that the user's git ignores."""


def capture(store: Store, head: str | None) -> Captured:
    with store.lock(store.private / "snapshot.lock"):
        return capture_under_lock(store, head)


def capture_under_lock(store: Store, head: str | None) -> Captured:
    (store.private / "index.lock").unlink(missing_ok=True)
    for attempts_left in reversed(range(_READ_ATTEMPTS)):
        try:
            # Starting from HEAD keeps a pulled file that the store's .gitignore would pass over.
            in_work_tree(store, "read-tree", "--reset", head or EMPTY_TREE)
            held = _add_files(store)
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
    return Captured(in_work_tree(store, "write-tree").decode().strip(), held)


def in_work_tree(store: Store, *arguments: str, feed: bytes | None = None) -> bytes:
    env = {"GIT_INDEX_FILE": str(store.private / "index"), "GIT_WORK_TREE": str(store.root)}
    return store.git.run(*arguments, env=env, feed=feed)


def files_on_disk(root: Path) -> Iterator[os.DirEntry[str]]:
    folders = [str(root)]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.name in (".git", ".jj"):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    yield entry


def _add_files(store: Store) -> list[str]:
    """Gives those that it held back."""
    if all(_is_never_held(entry.name) for entry in files_on_disk(store.root)):
        # The pattern is for a file that appears at this very moment.
        in_work_tree(
            store,
            "-c",
            f"core.excludesFile={_secret_patterns(store)}",
            "add",
            "--all",
            "--no-warn-embedded-repo",
        )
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
    command = ("git", "config", "--path", "core.excludesFile")
    named = os.fsdecode(store.runner.run(command, project, user_environment(), answers=(0, 1, 128))).strip()
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    files = (project / named if named else settings / "git" / "ignore", project / ".gitignore")
    return [file for file in files if file.is_file()]
