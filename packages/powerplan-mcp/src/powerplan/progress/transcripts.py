"""Reading a task's logs, which may still be growing."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from powerplan.logs import plain_name
from powerplan.progress.state import SETTLED, RunState
from powerplan.progress.watching import RunWatcher
from powerplan.progress.wording import as_seen
from powerplan.storage.state_folder import StateFolder

_POLL_SECONDS = 0.2


def transcript(folder: StateFolder, task: str, *, follow: bool = False) -> Iterator[str]:
    """The text of each log under its name, oldest first. It follows for as long as a run may add to it."""
    watcher, offsets, shown = RunWatcher(), dict[Path, int](), None
    while True:
        state = watcher.look(folder)
        goes_on = follow and _may_go_on(state, task)
        for log in logs_of(folder, task, state):
            with suppress(FileNotFoundError), log.open("rb") as file:  # Old logs are cleared away.
                file.seek(offsets.setdefault(log, 0))
                data = file.read()
                data = data[: data.rfind(b"\n") + 1] if goes_on else data
                offsets[log] += len(data)
                if data and log != shown:
                    yield f"\n==> {log.name} <==\n" if shown else f"==> {log.name} <==\n"
                    shown = log
                if data:
                    yield as_seen(data.decode(errors="replace")).removesuffix("\n") + "\n"
        if not goes_on:
            return
        time.sleep(_POLL_SECONDS)


def _may_go_on(state: RunState | None, task: str) -> bool:
    if state is None or state.started is None or state.is_over:
        return False
    return state.stage(state.work[task]) not in SETTLED if task in state.work else task in state.started.tasks


def logs_of(folder: StateFolder, task: str, state: RunState | None = None) -> list[Path]:
    """Those that are named after the task, and those that the run's events say it shares with others."""
    own = re.compile(rf"[0-9]+-[0-9]+-{plain_name(task)}-[a-z]+-[0-9a-f]+\.log")
    shared = state.work[task].logs if state and task in state.work else []
    times = {}
    for log in Path(folder.file("logs")).glob("*.log"):
        if log.name in shared or own.fullmatch(log.name):
            with suppress(FileNotFoundError):
                times[log] = log.stat().st_mtime_ns
    return sorted(times, key=lambda log: (times[log], log.name))
