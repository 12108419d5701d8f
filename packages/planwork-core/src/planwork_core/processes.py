"""The one way to run another program: with no terminal, a time limit, and a way to cancel."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import IO, Any, NamedTuple

from planwork_core.errors import Cancelled

_GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.1

Reader = Callable[[bytes], object]


class Exit(NamedTuple):
    status: int | None
    """None if its time ran out."""
    output: bytes
    errors: bytes


def run_child(
    command: str | Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    cancelled: Event | None = None,
    feed: bytes = b"",
    on_output: Reader | None = None,
    on_errors: Reader | None = None,
    meanwhile: Callable[[], object] | None = None,
    contained: bool = False,
    interrupt: bool = False,
    locks: Sequence[int] = (),
) -> Exit:
    """Run a program to its end. A string is for the shell. Raises `Cancelled`.

    `on_output` and `on_errors` get each piece as it comes, in another thread, and it is then not kept. If
    they are one function, it gets both streams in their order. `meanwhile` is called ten times a second; if
    it raises, the child is ended. With `interrupt`, it is first asked to end as by Ctrl+C.

    All that a `contained` child has started ends with it, or with us if we are killed. Any other child
    outlives a kill of ours, so that its work is not left half done, and holds the `locks` until it is done.
    """
    _stop_if_cancelled(cancelled)
    output: list[bytes] = []
    errors: list[bytes] = []
    options: dict[str, Any] = {
        "shell": isinstance(command, str),
        "cwd": cwd,
        "env": env,
        "bufsize": 0,
        "stdin": subprocess.PIPE if feed else subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT if on_output and on_output == on_errors else subprocess.PIPE,
        "pass_fds": () if sys.platform == "win32" else locks,
    }
    readers: list[Thread | None] = []
    with ExitStack() as stack:
        stack.callback(_finish_reading, readers)
        if contained:
            child = stack.enter_context(tied_child(command, **options))
        else:
            child = subprocess.Popen(command, start_new_session=True, **options)
        _in_thread(_write, child.stdin, feed)
        reader = _in_thread(_read, child.stdout, on_output or output.append)
        readers += (reader, _in_thread(_read, child.stderr, on_errors or errors.append))
        deadline = time.monotonic() + seconds
        has_ended = False
        try:
            while not (has_ended := _wait_briefly(child, reader, contained)) and time.monotonic() < deadline:
                _stop_if_cancelled(cancelled)
                if meanwhile:
                    meanwhile()
        finally:
            if not has_ended:
                end_group(child, signal.SIGINT if interrupt else signal.SIGTERM)
                child.wait()
    return Exit(child.returncode if has_ended else None, b"".join(output), b"".join(errors))


def _wait_briefly(child: subprocess.Popen[bytes], reader: Thread | None, contained: bool) -> bool:
    """Whether it has ended. Waiting for its output notices that sooner than `wait`, which polls."""
    if reader and reader.is_alive():
        reader.join(_POLL_SECONDS)
        if reader.is_alive():
            return contained and child.poll() is not None
    with suppress(subprocess.TimeoutExpired):
        child.wait(_POLL_SECONDS)
    return child.returncode is not None


def _finish_reading(readers: list[Thread | None]) -> None:
    """A daemon that the child has started, such as ssh's, may keep a stream open for ever."""
    for reader in filter(None, readers):
        reader.join(_GRACE_SECONDS)


def _stop_if_cancelled(cancelled: Event | None) -> None:
    if cancelled and cancelled.is_set():
        raise Cancelled("The call was cancelled.", "Nothing is lost.")


def _in_thread(work: Callable[..., None], pipe: IO[bytes] | None, argument: object) -> Thread | None:
    if pipe is None:
        return None
    thread = Thread(target=work, args=(pipe, argument), daemon=True)
    thread.start()
    return thread


def _write(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with suppress(OSError), pipe:  # It need not read its input.
        while rest:
            rest = rest[pipe.write(rest) :]


def _read(pipe: IO[bytes], reader: Reader) -> None:
    with pipe:
        while piece := pipe.read(1 << 16):
            reader(piece)


def end_group(child: subprocess.Popen[bytes], gently: int = signal.SIGTERM) -> None:
    """End a child that leads a process group: gently first, so that git removes its locks.

    Windows has no gentle way, and there it ends the child alone.
    """
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            child.kill()
            return
        os.killpg(child.pid, gently)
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
    _WATCHER = """
        read group || exit
        read nothing
        kill -KILL "-$group"
        for file in $(grep -lsF "$0=" /proc/[0-9]*/environ); do
            file=${file#/proc/}
            kill -KILL "${file%/environ}"
        done
    """
    """Its input ends when we do, however that happens. On Linux, a variable betrays what left the group."""

    @contextmanager
    def tied_child(command: str | Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        """Start a child. It and all that it starts end with this block, or with us if we are killed."""
        mark = f"PLANWORK_CHILD_{os.urandom(6).hex()}"
        options["env"] = {**options.get("env", os.environ), mark: "1"}
        with subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, mark],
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
