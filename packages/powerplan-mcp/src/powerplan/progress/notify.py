"""Calling `git config powerplan.notify` when a person is needed, and when the run pauses or ends."""

from __future__ import annotations

import json
import os
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

from planwork_core.errors import Cancelled
from planwork_core.processes import run_child
from powerplan.progress.events import RunEvent
from powerplan.progress.state import RunState
from powerplan.progress.wording import name_of, paused_line, remedy_for, tally_line

SECONDS = 20
"""For one call, and for all that are left when the run ends."""
_NEEDS = {"asked": "has a question", "held": "is held", "given up": "has failed"}


class Notifier:
    def __init__(self, command: str, folder: Path) -> None:
        """The shell runs `command` in `folder`. With no command, it does nothing."""
        self._command = command
        self._folder = folder
        self._state = RunState()
        self._waiting: SimpleQueue[bytes | None] = SimpleQueue()
        self._cancelled = Event()
        self._problem: str | None = None
        self._sender = Thread(target=self._send_all, daemon=True)
        self._sender.start()

    def show(self, event: RunEvent) -> None:
        self._state.apply(event)
        needs_a_person = event.kind in _NEEDS and remedy_for(event)
        if self._command and (needs_a_person or event.kind in ("paused", "ended")):
            self._waiting.put(json.dumps(self._notice(event)).encode() + b"\n")

    def close(self) -> str | None:
        """Send what is left. If a call has failed, gives a sentence that says so."""
        self._waiting.put(None)
        self._sender.join(SECONDS)
        self._cancelled.set()
        self._sender.join()
        return self._problem and f"The command in powerplan.notify {self._problem}."

    def _notice(self, event: RunEvent) -> dict[str, object]:
        """What the command reads. It may leave this computer, so it never has the event's `output`."""
        state = self._state
        title = state.work[event.tasks[0]].title if event.kind in _NEEDS and event.tasks else ""
        if event.kind == "paused":
            message = paused_line(event, event.time)
        elif event.kind == "ended":
            verb = "stopped" if event.text else "ended"
            message = f"The run has {verb}. {tally_line(state, event.time)} {event.text}"
        else:
            message = f"{name_of(event.tasks)} {_NEEDS[event.kind]}: {event.text}"
        return {
            "event": event.kind,
            "message": message.strip(),
            "project": self._folder.name,
            "time": event.time,
            "tasks": event.tasks,
            "title": title,
            "text": event.text,
            "remedy": remedy_for(event),
            "until": event.until,
            "landed": state.landed,
            "cost_usd": state.cost_usd,
        }

    def _send_all(self) -> None:
        for notice in iter(self._waiting.get, None):
            try:
                status = run_child(
                    self._command,
                    cwd=self._folder,
                    env=os.environ,
                    seconds=SECONDS,
                    cancelled=self._cancelled,
                    feed=notice,
                ).status
            except Cancelled:
                status = None
            except OSError as error:
                self._problem = f"could not be started: {error.strerror}"
                continue
            if status != 0:
                self._problem = "took too long" if status is None else f"exited with {status}"
