"""The one place that starts jj and git: no terminal, a time limit, and a way to cancel."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from _thread import start_new_thread
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event

from planwork_core.processes import end_group
from taskman.errors import CutShort, MissingProgram, ProgramFailed

TIME_LIMIT = 120.0

HOW_TO_INSTALL = {
    "jj": "Install jj 0.37 or newer with `brew install jj`, `winget install jj-vcs.jj`, "
    "`conda install -c conda-forge jujutsu` or `cargo install --locked jj-cli`, and put it on PATH.",
    "git": "Install git 2.32 or newer with your system's package manager, and put it on PATH.",
}


class Runner:
    """Runs the programs of one call."""

    def __init__(
        self,
        cancelled: Event | None = None,
        time_limit: float = TIME_LIMIT,
        step_aside: Callable[[], None] | None = None,
    ) -> None:
        self.cancelled = cancelled or Event()
        self.time_limit = time_limit
        self.step_aside = step_aside or (lambda: None)
        self.held_locks: list[int] = []
        self.handed_locks: list[int] = []
        """Those that even a daemon may inherit."""

    def run(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        *,
        feed: bytes | None = None,
        answers: Sequence[int] = (0,),
        may_daemonise: bool = False,
    ) -> bytes:
        """The program's output. An exit status outside `answers` is a failure."""
        with self._started(command, cwd, env, feed is not None, may_daemonise) as child:
            output, complaint = child.communicate(feed)
        if child.returncode not in answers:
            raise _failure(command, child.returncode, complaint)
        return output

    def stream(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], feed: bytes | None = None
    ) -> Iterator[bytes]:
        """The output as it comes. A reader that has seen enough closes this, which ends the program.

        The program must read all of `feed` before it writes.
        """
        with self._started(command, cwd, env, feed is not None, False) as child:
            assert child.stdout and child.stderr
            if child.stdin:
                with suppress(BrokenPipeError), child.stdin:
                    child.stdin.write(feed or b"")
            yield from iter(partial(os.read, child.stdout.fileno(), 1 << 16), b"")
            complaint = child.stderr.read()
            child.wait()
        if child.returncode:
            raise _failure(command, child.returncode, complaint)

    @contextmanager
    def _started(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], fed: bool, may_daemonise: bool
    ) -> Iterator[subprocess.Popen[bytes]]:
        # A child that outlives us keeps our locks until it is done. A daemon (ssh, a credential cache)
        # would keep them for ever.
        locks = self.handed_locks if may_daemonise else self.held_locks
        self._stop_if_cancelled()
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE if fed else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=() if sys.platform == "win32" else locks,
                start_new_session=may_daemonise,  # So that ssh finds no terminal to prompt at.
                process_group=None if may_daemonise or sys.platform == "win32" else 0,
            )
        except FileNotFoundError:
            if not cwd.is_dir():
                raise
            raise MissingProgram(f"{command[0]} is not on PATH.", HOW_TO_INSTALL[command[0]]) from None
        finished, cut_short = Event(), Event()
        start_new_thread(self._watch, (child, finished, cut_short))  # `Thread.start` would wait for it.
        with child:
            try:
                yield child
            except BaseException:
                end_group(child)
                raise
            finally:
                finished.set()
        if cut_short.is_set():
            self._stop_if_cancelled()
            said = f"{command[0]} did not finish within {self.time_limit:g} s"
            raise CutShort(f"{said}.", "Nothing is lost. Try again.", said=said)

    def _watch(self, child: subprocess.Popen[bytes], finished: Event, cut_short: Event) -> None:
        deadline = time.monotonic() + self.time_limit
        while not finished.wait(0.1):
            if self.cancelled.is_set() or time.monotonic() > deadline:
                cut_short.set()
                end_group(child)
                return

    def _stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise CutShort("The call was cancelled.", "Nothing is lost.", said="cancelled")


def _failure(command: Sequence[str], status: int, complaint: bytes) -> ProgramFailed:
    text = complaint.decode(errors="replace").strip()[:1000]
    said = " ".join(text.split()).rstrip(".") or f"exit status {status}"
    failure = ProgramFailed(
        f"{command[0]} failed: {said}.", "Your files are safe. Try again, or run `taskman doctor`.", said=said
    )
    failure.headline = text.partition("\n")[0]
    return failure
