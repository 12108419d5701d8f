"""Ending a child process together with all that it has started."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

_GRACE_SECONDS = 2.0


def end_group(child: subprocess.Popen[bytes]) -> None:
    """End a child that leads a process group: gently first, so that git removes its locks.

    Windows has no gentle way, and there it ends the child alone.
    """
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            child.kill()
            return
        os.killpg(child.pid, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.0005)
            child.poll()
            os.killpg(child.pid, 0)  # Raises once it and all that it started have ended.
        os.killpg(child.pid, signal.SIGKILL)


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _CREATE_SUSPENDED = 0x4
    _EXTENDED_LIMITS = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION. Only `flags` is set."""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("most_processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("priority", wintypes.DWORD * 2),
            ("io_counters", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    @contextmanager
    def tied_child(command: str | Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        """Start a child. It and all that it starts end with this block, or with us if we are killed."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = wintypes.HANDLE
        job = wintypes.HANDLE(_checked(kernel.CreateJobObjectW(None, None)))
        try:
            limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
            size = ctypes.sizeof(limits)
            _checked(kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), size))
            # It is suspended until it is in the job, so that nothing that it starts is outside.
            child = subprocess.Popen(command, creationflags=_CREATE_SUSPENDED, **options)
            process = wintypes.HANDLE(child._handle)  # type: ignore[attr-defined]
            try:
                _checked(kernel.AssignProcessToJobObject(job, process))
            except OSError:
                child.kill()
                raise
            ctypes.WinDLL("ntdll").NtResumeProcess(process)
            yield child
        finally:
            kernel.CloseHandle(job)

    def _checked(result: int | None) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

else:
    _WATCHER = 'read group || exit; read nothing; kill -KILL "-$group"'
    """Its input ends when we do, however that happens."""

    @contextmanager
    def tied_child(command: str | Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        """Start a child. It and all that it starts end with this block, or with us if we are killed."""
        with subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watcher:
            assert watcher.stdin
            child = subprocess.Popen(command, start_new_session=True, **options)
            watcher.stdin.write(b"%d\n" % child.pid)
            yield child
