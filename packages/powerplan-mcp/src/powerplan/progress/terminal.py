"""A run as it is printed: lines that stay and, on a terminal, live lines below them."""

from __future__ import annotations

import math
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import TextIO

from powerplan.progress.events import RunEvent
from powerplan.progress.state import RunState
from powerplan.progress.wording import estimate_line, event_lines, live_lines, tally_line

_SECONDS_BETWEEN_ESTIMATES = 600
_TASKS_WORTH_AN_ESTIMATE = 3
_WRAP_OFF, _WRAP_ON = "\x1b[?7l", "\x1b[?7h"


class Terminal:
    def __init__(self, stream: TextIO, printable: Callable[[str], str]) -> None:
        """`printable` makes control characters harmless."""
        self._stream = stream
        self._printable = printable
        self._is_live = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._state = RunState()
        self._drawn: list[str] = []
        self._last_estimate = -math.inf
        self._lock = Lock()

    def show(self, event: RunEvent) -> None:
        with self._lock:
            self._state.apply(event)
            if lines := [*event_lines(self._state, event), *self._estimate_after(event)]:
                self._draw(lines)

    def refresh(self) -> None:
        with self._lock:
            if self._is_live:
                self._draw([])

    def close(self) -> None:
        with self._lock:
            self._is_live = False
            self._draw([])

    def _estimate_after(self, event: RunEvent) -> list[str]:
        """Now and then, where there is no live line to hold it."""
        is_due = event.kind == "landed" and event.time - self._last_estimate > _SECONDS_BETWEEN_ESTIMATES
        estimate = self._state.estimate(event.time) if is_due and not self._is_live else None
        if not estimate or estimate.tasks_left < _TASKS_WORTH_AN_ESTIMATE:
            return []
        self._last_estimate = event.time
        return [estimate_line(estimate, event.time)]

    def _live_lines(self) -> list[str]:
        """The lines that are redrawn. They never fill the screen, since what scrolls off cannot be erased."""
        if not self._is_live or self._state.is_over or not self._state.started:
            return []
        now, (columns, rows) = time.time(), shutil.get_terminal_size()
        lines, room = list(live_lines(self._state, now)), max(rows - 3, 1)
        if len(lines) > room:
            lines[room - 1 :] = [f"and {len(lines) - room + 1} more; powerplan status shows all"]
        return [f"> {line}"[: columns - 1] for line in (*lines, tally_line(self._state, now))]

    def _draw(self, lasting: list[str]) -> None:
        live = self._live_lines()
        if not lasting and live == self._drawn:
            return
        text = f"\x1b[{len(self._drawn)}F\x1b[J" if self._drawn else ""
        text += self._joined(lasting)
        if live:  # A line of wide characters would wrap, and spoil the count.
            text += _WRAP_OFF + self._joined(live) + _WRAP_ON
        self._drawn = live
        with suppress(OSError):  # The terminal has gone, and the run must still put things in order.
            self._stream.write(text)
            self._stream.flush()

    def _joined(self, lines: list[str]) -> str:
        return "".join(f"{self._printable(line)}\n" for line in lines)
