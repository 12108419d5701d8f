"""Running a check or an agent: into a log, with a time limit, and never for longer than we live."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event, Thread
from typing import IO

from planwork_core.processes import end_group, tied_child
from powerplan.errors import Cancelled
from powerplan.storage.state_folder import StateFolder

_MOST_LOGS = 500
_LONGEST_END = 2000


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
    with (
        log.open("ab") as output,
        tied_child(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=env,
            stdin=feed or subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as child,
    ):
        # `wait` with a timeout polls, so a thread notices the end sooner.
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
                end_group(child)
    if child.returncode < 0:
        return f"ended by signal {-child.returncode}"
    return f"exit {child.returncode}" if child.returncode else None
