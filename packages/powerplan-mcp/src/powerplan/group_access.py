"""In a repository that a group shares, what one member makes must be writable by the others."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from planwork_core.files import locked


def open_to_group(path: str | Path) -> None:
    """Let the group write a file, unless it may not even read it."""
    if _is_groups(os.path.dirname(path)) and (mode := os.stat(path).st_mode) & 0o060 == 0o040:
        with suppress(PermissionError):  # It is another member's.
            os.chmod(path, mode | 0o020)


def make_folder(path: Path, mode: int = 0o777) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode, exist_ok=True)
        if _is_groups(path.parent):
            path.chmod(path.stat().st_mode | 0o070)


@contextmanager
def locked_for_group(lock_file: Path, timeout: float) -> Iterator[int]:
    with locked(lock_file, timeout) as descriptor:
        open_to_group(lock_file)
        yield descriptor


def _is_groups(folder: str | Path) -> bool:
    """Whether a group shares it, as with `core.sharedRepository`. A sticky one, like /tmp, is everybody's."""
    return os.stat(folder).st_mode & (stat.S_IWGRP | stat.S_ISVTX) == stat.S_IWGRP
