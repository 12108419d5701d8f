"""Telling that no file has changed, from sizes and times alone, as git's index does."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.git.refs import is_commit
from taskman.store.clone import Store


class Memo(NamedTuple):
    """A git object that was made from the files, and their fingerprint at the time."""

    object_id: str | None = None
    fingerprint: str | None = None


def read_memo(file: Path) -> Memo:
    with suppress(FileNotFoundError):
        object_id, _, fingerprint = file.read_text(encoding="ascii", errors="replace").partition(" ")
        if is_commit(object_id):
            return Memo(object_id, fingerprint)
    return Memo()


def write_memo(file: Path, object_id: str, fingerprint: str | None) -> None:
    file.write_text(f"{object_id} {fingerprint or 'unsettled'}", encoding="ascii")


def fingerprint_of(store: Store) -> str | None:
    """None while a further write could leave it the same."""
    # The file system's clock may be coarser than ours, or another machine's.
    clock = store.private / "clock"
    clock.touch()
    now = clock.stat().st_mtime_ns
    root_length = len(str(store.root))
    marks = []
    for entry in files_on_disk(store.root):
        with suppress(FileNotFoundError):
            status = os.lstat(entry)
            if max(status.st_mtime_ns, status.st_ctime_ns) >= now:
                return None
            marks.append((entry.path[root_length:], status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    data = ascii(marks).encode()
    return f"{zlib.crc32(data)} {zlib.adler32(data)}"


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
