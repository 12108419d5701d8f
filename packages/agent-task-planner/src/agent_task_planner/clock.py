"""The time limit, cancellation and progress of one call."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from threading import Event
from time import monotonic
from typing import TypeVar

from planwork_core.errors import Cancelled

Progress = Callable[[float, float | None, str | None], None]
"""Takes the seconds spent, the time limit and a line of text."""

_REPORT_SECONDS = 0.5
_POLL_SECONDS = 0.02

T = TypeVar("T")


class TooLarge(Exception):
    """An exact search ran out of time or of its allowance."""

    @classmethod
    def unless_in_time(cls, clock: Clock) -> None:
        if clock.expired():
            raise cls


class Clock:
    def __init__(
        self, seconds: float, cancelled: Event | None = None, progress: Progress | None = None
    ) -> None:
        self._start = monotonic()
        self._seconds = self._end = seconds
        self._cancelled = cancelled
        self._progress = progress
        self._next_report = _REPORT_SECONDS
        self._cuts: list[float] = []
        """When time ran out, here or on a share of this clock."""
        self.status: Callable[[], str] = lambda: "Searching"
        self.stage = ""
        """Reported instead of `status`, while many solves serve one larger job."""

    @property
    def seconds_left(self) -> float:
        return max(self._end - (monotonic() - self._start), 0)

    @property
    def cut_short(self) -> bool:
        """Whether time has decided anything. If not, the same request always gets the same answer."""
        return bool(self._cuts)

    def allows(self, seconds: float) -> bool:
        """Whether there is time for a step that cannot be interrupted."""
        if seconds > self.seconds_left:
            self._cuts[:] = [self._end]
            return False
        return True

    def share(self, fraction: float, stage: str) -> Clock:
        """A clock that runs out earlier, to leave time for what follows."""
        shorter = copy(self)
        shorter._end -= (1 - fraction) * self.seconds_left
        shorter.stage = stage
        return shorter

    def expired(self) -> bool:
        """Every long loop asks this, which is also when progress is reported and `Cancelled` raised."""
        if self._cancelled is not None and self._cancelled.is_set():
            raise Cancelled("The solve was cancelled.", "Send the request again to start afresh.")
        spent = monotonic() - self._start
        if self._progress and spent >= self._next_report:
            self._next_report = spent + _REPORT_SECONDS
            self._progress(min(spent, self._seconds), self._seconds, self.stage or self.status())
        if spent < self._end:
            return False
        self._cuts[:] = [spent]
        return True

    def watch(self, solve: Callable[[], T], stop: Callable[[], object]) -> T:
        """Run native code on a thread, so that this one still hears the limit, a cancellation and Ctrl-C."""
        from concurrent.futures import ThreadPoolExecutor, wait

        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(solve)
            try:
                while wait([running], _POLL_SECONDS).not_done and not self.expired():
                    pass
            finally:
                # A stop that arrives before the solver has started is lost, so repeat it.
                while not running.done():
                    stop()
                    wait([running], _POLL_SECONDS)
            return running.result()
