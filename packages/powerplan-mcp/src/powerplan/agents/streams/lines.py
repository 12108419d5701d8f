"""From the bytes that an agent prints to its transcript."""

from __future__ import annotations

import codecs
import json
from collections.abc import Callable
from typing import Any

from powerplan.agents.transcript import Transcript

EventReader = Callable[[dict[str, Any], Transcript], None]
_LONGEST_EVENT = 50_000_000


class PlainText:
    """All that a plain command prints is what it says."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def feed(self, piece: bytes) -> None:
        self._transcript.say_part(self._decoder.decode(piece))

    def close(self) -> None:
        self._transcript.finish()


class EventLines:
    """One JSON object a line."""

    def __init__(self, transcript: Transcript, read: EventReader) -> None:
        self._transcript, self._read = transcript, read
        self._line = bytearray()

    def feed(self, piece: bytes) -> None:
        *ends, start = piece.split(b"\n")
        for end in ends:
            self._line += end
            self._take_line()
        if len(self._line) < _LONGEST_EVENT:
            self._line += start

    def close(self) -> None:
        self._take_line()

    def _take_line(self) -> None:
        line, self._line = self._line.decode(errors="replace").strip(), bytearray()
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict):
            self._read(event, self._transcript)
        elif line:
            self._transcript.remark(line)
