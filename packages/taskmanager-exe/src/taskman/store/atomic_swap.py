"""Reading and swapping files that another program may be writing at that very moment."""

import errno
import os
import signal
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from planwork_core.files import flush_to_disk, when_free
from taskman.merge.files import Version
from taskman.paths import PASSING_PREFIX
from taskman.vcs.repository import EXECUTABLE, REGULAR, SYMLINK

_REFILL_SECONDS = 0.25


def read(path: Path) -> Version | None:
    try:
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            return Version(os.fsencode(os.readlink(path)), SYMLINK)
        if not stat.S_ISREG(mode):
            return None
        data = when_free(path.read_bytes, path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Version(data, EXECUTABLE if mode & stat.S_IXUSR else REGULAR)


def read_settled(path: Path) -> Version | None:
    """For a file that someone may be in the middle of writing."""
    version = read(path)
    return read(path) if version and not version.data and wait_for_refill(path) else version


def wait_for_refill(path: Path) -> bool:
    """Most programs empty a file and then write it. Whether this one has text once that had its time."""
    with suppress(FileNotFoundError):
        while not (status := os.lstat(path)).st_size:
            if abs(time.time() - status.st_mtime) > _REFILL_SECONDS:
                return False
            time.sleep(0.002)
    return True


def write(path: Path, version: Version, like: Path | None = None, *, durably: bool = False) -> None:
    """Make a new file, with the permissions of `like` if that exists."""
    path.unlink(missing_ok=True)
    if version.mode == SYMLINK and sys.platform != "win32":
        os.symlink(version.data, path)
        return
    with open(path, "xb") as file:
        file.write(version.data)
        if durably:
            file.flush()
            flush_to_disk(file.fileno())
    permissions = stat.S_IMODE(path.stat().st_mode)
    with suppress(OSError):
        if like and stat.S_ISREG(old_mode := like.lstat().st_mode):
            permissions = stat.S_IMODE(old_mode) & 0o666
    path.chmod(permissions | (permissions >> 2 & 0o111 if version.mode == EXECUTABLE else 0))


def swap_in(staged: Path, target: Path, displaced: Path) -> None:
    """Move `staged` to `target` in one step, and whatever file was there at that instant to `displaced`.

    A kill can leave that file at `staged`. Either may end up `beside` the target.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        _swap_on_one_mount(staged, target, displaced)
    except OSError as error:
        if error.errno != errno.EXDEV or not (version := read(staged)):
            raise
        write(beside(target, staged), version, staged, durably=True)
        staged.unlink()
        _swap_on_one_mount(beside(target, staged), target, beside(target, displaced))


def take_out(target: Path, displaced: Path) -> None:
    """Move the file that is at `target`, if any, to `displaced`."""
    with suppress(FileNotFoundError):
        try:
            when_free(lambda: os.rename(target, displaced), target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            target.rename(beside(target, displaced))


def beside(target: Path, file: Path) -> Path:
    """Stands in for `file` where a sandbox mounts the files apart from `.git`. No rename crosses a mount."""
    return target.with_name(f"{PASSING_PREFIX}{file.name}")


def _swap_on_one_mount(staged: Path, target: Path, displaced: Path) -> None:
    while True:
        try:
            if os.path.lexists(target):
                _exchange(staged, target, displaced)
            elif not _special_rename(staged, target, exchange=False):
                os.rename(staged, target)
            return
        except (FileExistsError, FileNotFoundError):
            # The target came or went since we looked.
            if not os.path.lexists(staged) or not target.parent.is_dir():
                raise


def is_open_elsewhere(path: Path) -> bool | None:
    """None where the system cannot tell."""
    if sys.platform == "linux":
        import fcntl

        try:
            with open(path, "rb") as file:
                # Another open during our lease would end this process with SIGIO. SIGURG is ignored.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            return False
        except BlockingIOError:
            return True
        except OSError:
            pass
    return None


def _exchange(staged: Path, target: Path, displaced: Path) -> None:
    if _special_rename(staged, target, exchange=True):
        os.replace(staged, displaced)
        return
    displaced.unlink(missing_ok=True)
    try:
        os.link(target, displaced)
    except FileNotFoundError:
        raise
    except OSError:  # A file system without hard links.
        when_free(lambda: os.rename(target, displaced), target)
    when_free(lambda: os.replace(staged, target), target)


def _special_rename(source: Path, target: Path, *, exchange: bool) -> bool:
    """Exchange two files, or rename without replacing. False where the system cannot."""
    rename = _system_rename()
    failure = rename(os.fsencode(source), os.fsencode(target), exchange) if rename else errno.ENOSYS
    if failure in (errno.EEXIST, errno.ENOENT):
        raise OSError(failure, os.strerror(failure), str(target))
    return not failure


@cache
def _system_rename() -> Callable[[bytes, bytes, bool], int] | None:
    """A function that gives an errno. The standard library has neither system call."""
    if sys.platform == "win32":
        return None
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    at_cwd, linux_no_replace, mac_no_replace, swap = -100, 1, 4, 2

    def rename(source: bytes, target: bytes, exchange: bool) -> int:
        if hasattr(libc, "renameat2"):
            failed = libc.renameat2(at_cwd, source, at_cwd, target, swap if exchange else linux_no_replace)
        else:
            failed = libc.renamex_np(source, target, swap if exchange else mac_no_replace)
        return ctypes.get_errno() if failed else 0

    return rename if hasattr(libc, "renameat2") or hasattr(libc, "renamex_np") else None
