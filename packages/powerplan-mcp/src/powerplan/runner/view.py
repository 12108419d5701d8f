"""What a person sees of a run: a line for each event and, on a terminal, a line for each worker."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TextIO

from powerplan.landing.worktree import named
from powerplan.runner.attempt import Attempt
from powerplan.runner.wording import clipped


class View:
    def __init__(self, stream: TextIO, printable: Callable[[str], str]) -> None:
        self._stream = stream
        self._printable = printable
        self._live_lines = 0
        self._awaited: dict[str, str] = {}

    def began(self, attempt: Attempt) -> None:
        self.say(f"{attempt.desk.agent}  began   {attempt.unit.name}  {clipped(attempt.unit.title, 70)}")

    def ended(self, attempt: Attempt) -> None:
        kind, reason = attempt.ending
        if attempt.left_out and kind == "landed":
            reason = f"Left out: {', '.join(attempt.left_out)}. See {attempt.log}"
        lead = f"{attempt.desk.agent}  {kind:<6}  {attempt.unit.name}  "
        self.say((lead + reason.replace(". ", ".\n" + " " * len(lead))).rstrip())

    def waits_for(self, holders: dict[str, str]) -> None:
        """The agents of other clones by the tasks that they hold, while nothing can be done here."""
        if holders and holders != self._awaited:
            self.say("Waiting for " + named([f"{id} ({agent})" for id, agent in holders.items()]))
        self._awaited = holders

    def say(self, line: str) -> None:
        self._write([line])

    def show(self, attempts: Iterable[Attempt]) -> None:
        if self._stream.isatty():
            width, now = shutil.get_terminal_size().columns - 1, time.monotonic()
            lines = [
                f"> {each.desk.agent}  {now - each.began:4.0f} s  {each.doing:<8}  {each.unit.name}  "
                f"{each.unit.title.encode('ascii', 'replace').decode()}"[:width]
                for each in sorted(attempts, key=lambda each: each.desk.agent)
            ]
            self._write(lines)
            self._live_lines = len(lines)

    def _write(self, lines: list[str]) -> None:
        erase = f"\x1b[{self._live_lines}F\x1b[J" if self._live_lines else ""
        self._live_lines = 0
        with suppress(OSError):  # The terminal has gone, and the claims must still be given back.
            self._stream.write(erase + "".join(f"{self._printable(line)}\n" for line in lines))
            self._stream.flush()
