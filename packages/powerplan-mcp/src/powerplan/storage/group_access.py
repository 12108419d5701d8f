"""In a repository that a group shares, what one member makes must be writable by the others."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from planwork_core.files import locked


def open_to_group(path: str | Path) -> None:
    """If the group can write its folder, as `core.sharedRepository` has it, and can read it."""
    above = os.stat(os.path.dirname(path)).st_mode
    if above & stat.S_IWGRP and not above & stat.S_ISVTX:
        mode = os.stat(path).st_mode
        if mode & stat.S_IRGRP and not mode & stat.S_IWGRP:
            with suppress(PermissionError):  # It is another member's.
                os.chmod(path, mode | stat.S_IWGRP)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        open_to_group(path)


@contextmanager
def locked_for_group(lock_file: Path, timeout: float) -> Iterator[int]:
    with locked(lock_file, timeout) as descriptor:
        open_to_group(lock_file)
        yield descriptor
