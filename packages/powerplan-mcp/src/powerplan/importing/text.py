"""The text of a tracker's file."""

from __future__ import annotations

from pathlib import Path

from powerplan.importing.fields import bad

MOST_BYTES = 100_000_000


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return as_text(file.read(MOST_BYTES + 1), str(path))


def as_text(data: bytes, name: str) -> str:
    if len(data) > MOST_BYTES:
        raise bad(name, f"it is past the limit of {MOST_BYTES // 10**6} MB", "Export only the open issues.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        hint = "Save it as UTF-8. In Windows PowerShell, > writes UTF-16: run the export in cmd."
        raise bad(f"{name}, line {line}", "it is not UTF-8", hint) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
