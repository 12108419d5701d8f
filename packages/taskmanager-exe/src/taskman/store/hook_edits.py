"""The edits that a hook has seen since the last sync. Whoever names a line to change it has seen it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskman.store.clone import Store


class HookEdit(NamedTuple):
    file: str
    old: str
    new: str
    everywhere: bool = False


def record(store: Store, edits: Iterable[HookEdit]) -> None:
    """A file for each call, so that the hook needs no lock."""
    folder = store.private / "edits"
    folder.mkdir(exist_ok=True)
    (folder / f"{time.time_ns():020}-{os.getpid()}").write_text(json.dumps(list(edits)), encoding="ascii")


def recorded(store: Store) -> dict[Path, list[HookEdit]]:
    """Oldest first, by the file that holds them."""
    found = {}
    for path in sorted((store.private / "edits").glob("*")):
        with suppress(ValueError):  # A hook is writing it.
            found[path] = [HookEdit(*each) for each in json.loads(path.read_bytes())]
    return found


def lines_seen(edits: Iterable[HookEdit], known: Iterable[bytes], written: Iterable[bytes]) -> set[bytes]:
    """The stripped lines that the edits name whole, and those of which they changed a part."""
    before = text = b"\n".join([*known, b""])
    named: set[bytes] = set()
    for edit in edits:
        old, new = (each.replace("\r\n", "\n").encode(errors="replace") for each in (edit.old, edit.new))
        named |= _lines(old) | _lines(new)
        if old and (edit.everywhere or text.count(old) == 1):
            text = text.replace(old, new)
    # If they do not lead to the written lines, they were made to another version of the file.
    if _lines(text) - _lines(before) <= set(map(bytes.strip, written)):
        return named | (_lines(text) ^ _lines(before))
    return named


def _lines(text: bytes) -> set[bytes]:
    return set(map(bytes.strip, text.split(b"\n")))
