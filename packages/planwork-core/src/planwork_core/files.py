"""A lock between processes, and a replace that leaves either the old file or the new one."""

from __future__ import annotations

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from planwork_core.errors import PlanworkError

BUSY_SECONDS = 10
"""How long Windows may refuse a file because another program has it open."""

_TRIES_IN_A_ROW = 20

Result = TypeVar("Result")

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def flush_to_disk(descriptor: int) -> None:
        os.fsync(descriptor)

    def _sync_folder(folder: str) -> None:
        """Windows cannot open a folder; NTFS journals the rename."""

else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def flush_to_disk(descriptor: int) -> None:
        # On macOS, fsync leaves the data in the drive's own cache.
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            with suppress(OSError):  # Network file systems do not have it.
                fcntl.fcntl(descriptor, full_sync)
                return
        os.fsync(descriptor)

    def _sync_folder(folder: str) -> None:
        # The new file is in place by now, so a folder that cannot be synced is no failed write.
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                flush_to_disk(descriptor)
            finally:
                os.close(descriptor)


class LockTimeout(PlanworkError):
    """Another process kept the lock for too long."""


@contextmanager
def locked(lock_file: Path, timeout: float = 60, *, create: bool = True) -> Iterator[int]:
    """Exclude other processes and threads. Not re-entrant. The system frees the lock if we are killed.

    Yields the lock's descriptor: on POSIX a child that inherits it holds the lock until it exits too.
    Without `create`, it locks what is there, which may be on a read-only mount and, on POSIX, a folder.
    """
    descriptor = os.open(lock_file, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o666)
    try:
        deadline = time.monotonic() + timeout
        pause = 0.0005
        while True:
            with suppress(BlockingIOError, PermissionError):
                _try_lock(descriptor)
                break
            if time.monotonic() > deadline:
                raise LockTimeout(
                    f"Another process has held {lock_file} for {timeout:g} s.",
                    "Try again. If that process hangs, end it; the lock goes with it.",
                )
            time.sleep(pause)
            pause = min(pause * 1.5, 0.005)
        yield descriptor
    finally:
        os.close(descriptor)


def replace_file(
    path: Path,
    data: bytes,
    *,
    last_check: Callable[[], None] | None = None,
    new_mode: int = 0o666,
    staging: Path | None = None,
) -> None:
    """Make `path` hold `data`, atomically and durably, keeping a symlink and the file's mode and owner.

    `last_check` runs just before the swap and may raise to call it off. A file that did not exist gets
    `new_mode`, less the umask. `staging` is where the bytes are written first: a name that the caller's lock
    protects, where a kill leaves nothing in sight. Without it, or across mounts, they go beside the file.
    """
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    old = os.stat(target) if os.path.exists(target) else None
    if old and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only", target)

    def swap(staged: str) -> None:
        if last_check:
            last_check()
        os.replace(staged, target)

    def write_through(staged: str) -> None:
        try:
            _write_durably(staged, data, old, new_mode)
            when_free(lambda: swap(staged), target)
        except BaseException:
            with suppress(OSError):
                os.unlink(staged)
            raise
        _sync_folder(folder)

    if staging and os.stat(staging.parent).st_dev == os.stat(folder).st_dev:
        staging.unlink(missing_ok=True)
        try:
            write_through(str(staging))
            return
        except OSError as error:
            # A sandbox's two mounts of one device have the same number, and allow no rename between them.
            if error.errno != errno.EXDEV:
                raise
    write_through(os.path.join(folder, f".{name[:50]}.{os.urandom(6).hex()}.tmp"))


def when_free(action: Callable[[], Result], path: str | Path) -> Result:
    """Do something to a file, again and again for a while if Windows refuses.

    It refuses to replace or remove a file while anyone reads it, and to open one while it is being replaced.
    """
    if sys.platform != "win32":
        return action()
    deadline = time.monotonic() + BUSY_SECONDS
    tries = 0
    while True:
        try:
            return action()
        except PermissionError as error:
            if not error.winerror and os.path.isdir(path):
                raise  # Windows says the same when a folder is opened as a file.
            if time.monotonic() > deadline:
                raise OSError(errno.EBUSY, "Windows keeps refusing this file", str(path)) from error
        # Busy readers leave only short gaps, which tries in a row hit far sooner than single ones.
        tries += 1
        if tries % _TRIES_IN_A_ROW == 0:
            time.sleep(0.002)


def remove_tree(folder: Path, *, ignore_errors: bool = False) -> None:
    """`shutil.rmtree` that also takes read-only files, such as git's objects, which Windows would keep."""
    import shutil

    if sys.platform == "win32":
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    os.chmod(os.path.join(parent, name), stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=ignore_errors)


def _write_durably(path: str, data: bytes, like: os.stat_result | None, new_mode: int) -> None:
    mode = stat.S_IMODE(like.st_mode) if like else new_mode
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if like and sys.platform != "win32":
            with suppress(PermissionError):  # Only root may give a file away.
                os.fchown(file.fileno(), like.st_uid, like.st_gid)
            os.fchmod(file.fileno(), mode)
        file.write(data)
        file.flush()
        flush_to_disk(file.fileno())
