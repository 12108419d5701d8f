"""Sessions and checks each have a thread. What follows from them happens in the run's own."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

Value = TypeVar("Value")


class Jobs:
    def __init__(self) -> None:
        self.count = 0
        self._ended: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def start(self, work: Callable[[], Value], then: Callable[[Value], None]) -> None:
        def job() -> None:
            try:
                value = work()
                self._ended.put(lambda: then(value))
            except BaseException as error:
                self._ended.put(lambda error=error: _raise(error))  # type: ignore[misc]

        self.count += 1
        Thread(target=job, daemon=True).start()

    def conclude(self, seconds: float) -> bool:
        """All that end within this time, or with the first of them. Raises what a job has raised."""
        has_ended = False
        with suppress(Empty):
            while True:
                follow_up = self._ended.get(timeout=0 if has_ended else seconds)
                self.count -= 1
                has_ended = True
                follow_up()
        return has_ended


def _raise(error: BaseException) -> None:
    raise error
