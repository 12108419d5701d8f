"""The order of one server's calls.

A call starts when those sent before it have ended or have stepped aside. One that overruns without stepping
aside, as when it waits for a lock, stops holding up reads; writes still wait for an earlier write.
"""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field

PATIENCE_SECONDS = 1.0


@dataclass(eq=False)
class Turn:
    read_only: bool
    has_come: asyncio.Event = field(default_factory=asyncio.Event)
    timer: asyncio.TimerHandle | None = None
    is_overdue: bool = False


class Turns:
    """For the event loop's thread alone."""

    def __init__(self) -> None:
        self._queue: list[Turn] = []

    @property
    def is_moving(self) -> bool:
        """Whether there are calls, and none of them is stuck."""
        return bool(self._queue) and not any(turn.is_overdue for turn in self._queue)

    def join(self, *, read_only: bool) -> Turn:
        turn = Turn(read_only)
        self._queue.append(turn)
        self._start_next()
        return turn

    def leave(self, turn: Turn) -> None:
        """The call has ended, stepped aside or been cancelled while it waited. May be said twice."""
        if turn in self._queue:
            self._queue.remove(turn)
            if turn.timer:
                turn.timer.cancel()
            self._start_next()

    def _start_next(self) -> None:
        is_behind_a_write = False
        for turn in self._queue:
            if not turn.has_come.is_set() and (turn.read_only or not is_behind_a_write):
                turn.has_come.set()
                turn.timer = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._overdue, turn)
            if turn.has_come.is_set() and not turn.is_overdue:
                return
            if not turn.read_only:
                is_behind_a_write = True

    def _overdue(self, turn: Turn) -> None:
        turn.is_overdue = True
        self._start_next()
