"""The process's stdin and stdout, taken so that no stray print or child process can reach them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Thread

from planwork_core.serving.early import EarlyAnswers

END = ""


class Wire:
    """Reads from the start, in a thread, so that a client that is still sending never blocks a write."""

    def __init__(self, early: EarlyAnswers) -> None:
        self._input = open(os.dup(0), encoding="utf-8", errors="replace")  # noqa: SIM115
        self._output = open(os.dup(1), "w", encoding="utf-8", newline="\n")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._early = early
        self._handshake_is_answered = False
        self._backlog: list[str] = []
        self._deliver: Callable[[str], object] = self._backlog.append
        self._lock = Lock()
        Thread(target=self._read, daemon=True).start()

    def connect(self, deliver: Callable[[str], object]) -> None:
        """Give the SDK every line that is meant for it, past and future, and then `END`."""
        with self._lock:
            for line in self._backlog:
                deliver(line)
            self._deliver = deliver

    def write_for_sdk(self, text: str) -> None:
        # The SDK needs to see the handshake too. It answers that first, and the client has our answer.
        if self._handshake_is_answered:
            self._handshake_is_answered = False
        else:
            self.write(text)

    def _read(self) -> None:
        try:
            for line in self._input:
                if not self._handle_early(line):
                    self._pass_on(line)
                    break
            for line in self._input:
                self._pass_on(line)
        finally:
            self._pass_on(END)

    def _handle_early(self, line: str) -> bool:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return False
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return False
        if "id" not in message and message.get("method") == "notifications/initialized":
            self._pass_on(line)
            return True
        if type(message.get("id")) not in (int, str):
            return False
        result = self._early.result_for(message)
        if result is None:
            return False
        answer = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        self.write(json.dumps(answer, separators=(",", ":")) + "\n")
        if message["method"] == "initialize":
            self._handshake_is_answered = True
            self._pass_on(line)
        return True

    def _pass_on(self, line: str) -> None:
        with self._lock:
            self._deliver(line)

    def write(self, text: str) -> None:
        with suppress(OSError):  # The client has gone; the end of stdin follows.
            self._output.write(text)
            self._output.flush()
