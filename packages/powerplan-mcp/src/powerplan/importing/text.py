"""The text of a tracker's file."""

from __future__ import annotations

import json
from pathlib import Path

from powerplan.importing.fields import bad

MOST_BYTES = 100_000_000


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return as_text(file.read(MOST_BYTES + 1), str(path))


def as_text(data: bytes, name: str) -> str:
    """Decode UTF-8, or the UTF-16 that Windows PowerShell's `>` writes."""
    if len(data) > MOST_BYTES:
        raise bad(name, f"it is past the limit of {MOST_BYTES // 10**6} MB", "Export only the open issues.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise bad(f"{name}, line {line}", "it is neither UTF-8 nor UTF-16", "Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
