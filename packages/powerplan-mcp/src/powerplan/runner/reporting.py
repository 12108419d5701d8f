"""Writing the run's events, and passing them on to whoever watches."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Lock
from typing import Any, NamedTuple

from planwork_core.errors import PlanworkError
from powerplan.landing.queue import Candidate
from powerplan.progress.events import RunEvent, RunEventKind, append_run_event, begin_run_log
from powerplan.storage.state_folder import StateFolder

Watcher = Callable[[RunEvent], None]


class Halt(NamedTuple):
    """Why a run cannot go on."""

    text: str
    output: str = ""
    remedy: str = ""

    @classmethod
    def of(cls, error: PlanworkError) -> Halt:
        """What follows a colon may be a program's words, which no notification carries."""
        text, _, output = error.message.partition(": ")
        return cls(f"{text.rstrip('.')}.", output, error.hint)


class Reporter:
    def __init__(self, folder: StateFolder, watchers: Sequence[Watcher]) -> None:
        self._folder = folder
        self._watchers = watchers
        self._lock = Lock()
        self.events: list[RunEvent] = []
        self.flaky: list[str] = []
        """The tasks that failed the check, and then passed it unchanged."""
        begin_run_log(folder)

    def say(self, kind: RunEventKind, candidate: Candidate | None = None, **fields: Any) -> None:
        about: dict[str, Any] = {"tasks": tuple(candidate.ids), "agent": candidate.agent} if candidate else {}
        event = RunEvent(kind, time.time(), **(about | fields))
        with self._lock:
            if kind != "active":
                self.events.append(event)
            with suppress(OSError):  # On a full disk, the person must still hear of it.
                append_run_event(self._folder, event)
            for watcher in self._watchers:
                watcher(event)

    def notice(self, text: str) -> None:
        self.say("notice", text=text)
