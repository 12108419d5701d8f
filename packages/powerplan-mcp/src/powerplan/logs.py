"""What agents, checks and hooks print. It may hold secrets, so it stays in this clone."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock
from zlib import crc32

from powerplan.group_access import make_folder

LONGEST_LOG = 20_000_000
_MOST_LOGS = 500
_LONGEST_END = 2000
_LONGEST_WORDS = 800


def new_log(folder: Path, task: str, kind: str) -> Path:
    """The name for a log in this folder, from which the oldest go."""
    make_folder(folder, 0o700)
    for name in sorted(each for each in os.listdir(folder) if each.endswith(".log"))[:-_MOST_LOGS]:
        (folder / name).unlink(missing_ok=True)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{plain_name(task)}-{kind}-{os.urandom(2).hex()}.log"


def plain_name(task: str) -> str:
    """A task's id as a part of the name of a file or a ref."""
    return re.sub("[^A-Za-z0-9]+", "-", task)[:40]


def end_of(log: Path) -> str:
    with suppress(OSError), log.open("rb") as file:
        file.seek(max(log.stat().st_size - _LONGEST_END, 0))
        return file.read().decode(errors="replace").strip()
    return ""


def keep_last_words(folder: Path, task: str, text: str) -> None:
    with suppress(OSError):
        _words_file(folder, task).write_bytes(text.strip()[-_LONGEST_WORDS:].encode(errors="replace"))


def last_words(folder: Path, task: str) -> str:
    """What the last agent of a run said as it ended."""
    return end_of(_words_file(folder, task))


def _words_file(folder: Path, task: str) -> Path:
    return folder / f"{plain_name(task)}-{crc32(task.encode()):08x}.said"


class LogWriter:
    """Appends to a log, from any thread. Past half the limit only the end is kept, and written on closing."""

    def __init__(self, log: Path, limit: int = LONGEST_LOG) -> None:
        self._file = log.open("ab", buffering=0)
        self._room = max(limit // 2 - self._file.tell(), 0)
        self._room_at_end = max(limit - 100 - self._file.tell() - self._room, _LONGEST_END)
        self._end = bytearray()
        self._dropped = 0
        self._lock = Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            start, rest = data[: self._room], data[self._room :]
            self._room -= len(start)
            self._append(start)
            self._end += rest
            surplus = max(len(self._end) - self._room_at_end, 0)
            del self._end[:surplus]
            self._dropped += surplus

    def say(self, line: str) -> None:
        self.write(f"{line}\n".encode(errors="replace"))

    def __enter__(self) -> LogWriter:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock, self._file:
            if self._dropped:
                self._append(b"\n[%d bytes are left out here]\n" % self._dropped)
            self._append(bytes(self._end))

    def _append(self, data: bytes) -> None:
        with suppress(OSError, ValueError):  # A full disk must not stop the reading of a child's output.
            self._file.write(data)
