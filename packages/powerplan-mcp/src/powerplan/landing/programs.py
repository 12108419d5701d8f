"""Running a check or an agent: into a log, with a time limit, and never for longer than we live."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import IO

from powerplan.errors import Cancelled
from powerplan.storage.state_folder import StateFolder

_MOST_LOGS = 500
_GRACE_SECONDS = 2
_LONGEST_END = 2000
_WATCHER = 'read group || exit; read nothing; kill -KILL "-$group"'
"""Its input ends when we do, however that happens."""


def new_log(folder: StateFolder, task: str, kind: str) -> Path:
    logs = Path(folder.file("logs"))
    logs.mkdir(mode=0o700, exist_ok=True)
    for name in sorted(each for each in os.listdir(logs) if each.endswith(".log"))[:-_MOST_LOGS]:
        (logs / name).unlink(missing_ok=True)
    plain = re.sub("[^A-Za-z0-9]+", "-", task)[:40]
    return logs / f"{time.strftime('%Y%m%d-%H%M%S')}-{plain}-{kind}-{os.urandom(2).hex()}.log"


def end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _LONGEST_END, 0))
        return file.read().decode(errors="replace").strip()


def run_logged(
    command: str | Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    *,
    seconds: float,
    cancelled: Event,
    meanwhile: Callable[[], None],
    feed: IO[bytes] | None = None,
) -> str | None:
    """How it failed, or None. A string is for the shell. What it leaves running ends with it."""
    with log.open("ab") as output, _watcher() as watch:
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=env,
            stdin=feed or subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        watch(child.pid)
        waiter = Thread(target=child.wait, daemon=True)
        waiter.start()
        deadline = time.monotonic() + seconds
        try:
            while waiter.is_alive():
                if cancelled.is_set():
                    raise Cancelled("The call was cancelled.", "Nothing is lost.")
                if time.monotonic() > deadline:
                    return f"timed out after {seconds:g} s"
                meanwhile()
                waiter.join(0.1)
        finally:
            if waiter.is_alive():
                _ask_to_end(child.pid)
                waiter.join(_GRACE_SECONDS)
    status = child.returncode
    return f"ended by signal {-status}" if status < 0 else f"exit {status}" if status else None


def _ask_to_end(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGTERM)


@contextmanager
def _watcher() -> Iterator[Callable[[int], object]]:
    if sys.platform == "win32":
        yield lambda group: None
    else:
        with subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watcher:
            yield lambda group: watcher.stdin and watcher.stdin.write(b"%d\n" % group)
