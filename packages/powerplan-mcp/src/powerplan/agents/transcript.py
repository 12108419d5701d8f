"""What one start of an agent has said and done: kept as facts, and written out for a person."""

from __future__ import annotations

import json
import os
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field

from planwork_core.wording import clipped
from powerplan.agents.session import Stop, Usage

_LONGEST_WORDS = 2000
_LONGEST_ACTIVITY = 60
_LONGEST_CALL = 500
_LONGEST_RESULT = 1200
_TELLING_ARGUMENTS = ("command", "file_path", "filePath", "pattern", "path", "url", "query", "description")


@dataclass
class Transcript:
    write: Callable[[str], None]
    usage: Usage = field(default_factory=Usage)
    earlier: Usage = field(default_factory=Usage)
    """The part of that which a resumed session had used before."""
    folder: str = ""
    """The workspace, whose path would fill a line before the file's name."""
    activity: str = "starting"
    last_words: str = ""
    session: str | None = None
    stop: Stop | None = None
    """What the client itself said of its ending."""
    resets_at: float | None = None
    refused: list[str] = field(default_factory=list)
    has_begun: bool = False
    """Whether the model has answered at all."""
    running: set[str] = field(default_factory=set)
    """The tool calls that have not ended."""
    _speech: str = ""
    _counted: set[str] = field(default_factory=set)

    @property
    def added(self) -> Usage:
        return self.usage.since(self.earlier)

    def name_session(self, session: str) -> None:
        if self.session not in (None, session):  # It has not resumed the one that it was given.
            self.usage, self.earlier = self.added, Usage()
        self.session = session

    def say(self, text: str) -> None:
        if text.strip():
            self.say_part(text)
            self._write_lines("")

    def say_part(self, text: str) -> None:
        """The parts that follow each other, with nothing between them, are one speech."""
        self._speech = _encodable((self._speech + text)[-_LONGEST_WORDS:])
        self.write(text)
        if self._speech.strip():
            self.last_words = self._speech.strip()
            self._go_on(self.last_words.rpartition("\n")[2])

    def start_tool(self, call_id: str, name: str, arguments: object) -> None:
        call = _call_text(name, arguments, self.folder)
        self._go_on(call)
        self.running.add(call_id)
        self._write_lines(f"> {_abridged(call, _LONGEST_CALL)}\n")

    def end_tool(self, call_id: str, output: str, *, failed: bool) -> None:
        self.running.discard(call_id)
        lines = [_abridged(output.strip(), _LONGEST_RESULT), "(failed)" if failed else ""]
        self._write_lines("".join(textwrap.indent(f"{line}\n", "    ") for line in lines if line))

    def refuse(self, name: str, arguments: object) -> None:
        self.refused.append(_one_line(_call_text(name, arguments, self.folder)))

    def remark(self, text: str) -> None:
        """What the client says, as opposed to the model."""
        self._write_lines(f"! {text.strip()}\n")

    def finish(self) -> None:
        self.stop = self.stop or "done"

    def fail(self, stop: Stop, message: str) -> None:
        self.stop = stop
        self.remark(message)

    def add_usage(self, reply_id: str, tokens: int, cost_usd: float | None = None) -> None:
        """A reply counts once, however often it is reported."""
        if reply_id not in self._counted:
            self._counted.add(reply_id)
            cost = self.usage.cost_usd if cost_usd is None else (self.usage.cost_usd or 0) + cost_usd
            self.usage = Usage(self.usage.tokens + tokens, cost)

    def set_total(self, tokens: int, cost_usd: float | None = None) -> None:
        """It never falls, though a client that was killed forgets what it had used."""
        costs = [cost for cost in (cost_usd, self.usage.cost_usd) if cost is not None]
        self.usage = Usage(max(tokens, self.usage.tokens), max(costs, default=None))

    def _write_lines(self, lines: str) -> None:
        is_mid_line = self._speech and not self._speech.endswith("\n")
        self._speech = ""
        self.write(f"\n{lines}" if is_mid_line else lines)

    def _go_on(self, activity: str) -> None:
        """An error that the client got over is not its ending."""
        self.activity, self.has_begun, self.stop = _one_line(activity), True, None


def _call_text(name: str, arguments: object, folder: str) -> str:
    if isinstance(arguments, dict):
        arguments = next((arguments[key] for key in _TELLING_ARGUMENTS if key in arguments), arguments)
    if isinstance(arguments, str) and folder:
        arguments = arguments.removeprefix(folder + os.sep)
    if not arguments:
        return name
    return f"{name}: {arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)}"


def _one_line(text: str) -> str:
    return clipped(" ".join(_encodable(text[: 4 * _LONGEST_ACTIVITY]).split()), _LONGEST_ACTIVITY)


def _encodable(text: str) -> str:
    """JSON may hold half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _abridged(text: str, size: int) -> str:
    """Its start, and more of its end, where a failure is told."""
    return text if len(text) <= size else f"{text[: size // 3]} […] {text[-2 * size // 3 :]}"
