"""Reading the files on disk into git, less the new ones that must stay on this machine."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.git.paths import nul_joined
from planwork_core.secret_files import as_gitignore
from taskman.errors import CutShort, ProgramFailed
from taskman.paths import PASSING_PREFIX
from taskman.store.clone import Store
from taskman.store.staging import begin_with, finish_tree, run_on_index, staged, staging

_READ_ATTEMPTS = 20
_NEVER_HELD = (".md", ".markdown", ".gitkeep", ".gitignore")
_STORES_RULES = ("--exclude=/.jj/", "--exclude-per-directory=.gitignore")


class Captured(NamedTuple):
    tree: str
    held: list[str]
    """New files that look secret, or that the user's git ignores."""


def capture(store: Store, head: str | None) -> Captured:
    """Starts no program if no file has been touched since the last time."""
    if not head and not any(_files_on_disk(store.root)):
        return Captured(store.git.empty_tree, [])
    with staging(store):
        # Starting from HEAD keeps a pulled file that the store's .gitignore would pass over.
        start, fingerprint, last = store.git.tree_of(head), fingerprint_of(store), staged(store)
        if fingerprint and fingerprint == last.fingerprint and start in (last.start, last.tree):
            return Captured(last.tree, [])
        held = _read_files(store, start)
        # What is held back also depends on ignore files outside the store.
        return Captured(finish_tree(store, start, "" if held else fingerprint), held)


def fingerprint_of(store: Store) -> str:
    """Of the files' sizes and times. Empty while a further write could leave it the same."""
    # The file system's clock may be coarser than ours, or another machine's.
    clock = store.private / "clock"
    clock.touch()
    now = clock.stat().st_mtime_ns
    root_length = len(str(store.root))
    marks = []
    for entry in _files_on_disk(store.root):
        with suppress(FileNotFoundError):
            status = os.lstat(entry)
            if max(status.st_mtime_ns, status.st_ctime_ns) >= now:
                return ""
            marks.append((entry.path[root_length:], status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    data = ascii(marks).encode()
    return f"{zlib.crc32(data)}-{zlib.adler32(data)}"


def _files_on_disk(folder: Path | os.DirEntry[str]) -> Iterator[os.DirEntry[str]]:
    folders = [folder]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in (each for each in entries if each.name not in (".git", ".jj")):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry)
                else:
                    yield entry


def _read_files(store: Store, tree: str) -> list[str]:
    """git gives up when a file shrinks or vanishes under it, as an editor's temporary file does."""
    for _ in range(_READ_ATTEMPTS):
        begin_with(store, tree)
        try:
            return _add_files(store)
        except CutShort:
            raise
        except ProgramFailed as error:
            failure = error
    hint = f"Make what it names readable, move it away, or list it in {store.root / '.gitignore'}."
    raise ProgramFailed(failure.message, hint, **failure.details)


def _add_files(store: Store) -> list[str]:
    """Gives those that it held back."""
    if all(_is_never_held(entry.name) for entry in _files_on_disk(store.root)):
        # The patterns are for a file that appears at this very moment.
        setting = f"core.excludesFile={_secret_patterns(store)}"
        run_on_index(store, "-c", setting, "add", "--all", "--no-warn-embedded-repo")
        return []
    run_on_index(store, "add", "--update")
    # A repository inside the store is listed as a folder.
    new = [name for name in _new_files(store) if not name.endswith("/") and PASSING_PREFIX not in name]
    held = {name for name in new if not _is_never_held(name)}
    if held:
        rules = (f"--exclude-from={file}" for file in (*_users_ignore_files(store), _secret_patterns(store)))
        held.intersection_update(_new_files(store, "--ignored", *rules))
    if allowed := [name for name in new if name not in held]:
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        run_on_index(store, "update-index", *options, feed=nul_joined(allowed))
    return sorted(held)


def _is_never_held(name: str) -> bool:
    return name.lower().endswith(_NEVER_HELD)


def _new_files(store: Store, *options: str) -> list[str]:
    in_any_case = ("-c", "core.ignoreCase=true") if options else ()
    listed = run_on_index(store, *in_any_case, "ls-files", "-z", "--others", *_STORES_RULES, *options)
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
