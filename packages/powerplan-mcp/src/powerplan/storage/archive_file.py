"""A plan's archive on disk.

It gains an iteration before the plan loses it, and loses one only after the plan has it back. So a kill
leaves text in both files at worst, where the plan's counts.
"""

from __future__ import annotations

import os
from pathlib import Path

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.files import replace_file
from powerplan.errors import Stale, UnreadablePlan
from powerplan.plan.archive import Archive
from powerplan.plan.archive_format import is_archive, new_head, read_contents
from powerplan.plan.model import Plan
from powerplan.storage.files import read_bytes
from powerplan.storage.state_folder import StateFolder


def open_archive(plan_path: str, name: str, known: Archive | None) -> Archive:
    """The same object for as long as the file is the same."""
    path = os.path.join(os.path.dirname(plan_path), name)
    try:
        archive = Archive(name, _existing(path))
    except (PlanworkError, OSError) as error:
        return Archive(name, b"", as_refusal(error))
    return known if known and known.data and (known.name, known.data) == (name, archive.data) else archive


def read_archive(path: str) -> bytes | None:
    if os.path.islink(path):
        raise UnreadablePlan(f"{path} is a symbolic link.", "Put the file itself beside the plan.")
    return read_bytes(path)


def _existing(path: str) -> bytes:
    data = read_archive(path)
    if data is None:
        raise UnreadablePlan(f"There is no file {path}.", "Restore it from version control.")
    return data


def write_archive(folder: StateFolder, path: Path, old: bytes | None, new: bytes | None) -> None:
    """Only under the lock. None stands for no file."""

    def still_the_same() -> None:
        if read_bytes(str(path)) != old:
            raise Stale(f"Another program saved {path} during this call.", "Nothing was lost. Try again.")

    if new is None:
        still_the_same()
        path.unlink()
    else:
        replace_file(path, new, last_check=still_the_same, new_mode=folder.mode, staging=folder.staging)


def drop_what_is_back(folder: StateFolder, name: str, plan: Plan) -> None:
    """Take out what the plan has byte for byte, and the file if no more is in it. Only under the lock."""
    path = Path(folder.plan).with_name(name)
    old = read_archive(str(path))
    if old is None or not is_archive(old):
        return
    contents = read_contents(old)
    starts: dict[bytes, list[int]] = {}
    for section in plan.sections:
        starts.setdefault(plan.source[section.start : plan.line_end(section.start)], []).append(section.start)

    def is_back(data: bytes) -> bool:
        first_line = b"".join(data.splitlines(keepends=True)[:1])
        return any(plan.source.startswith(data, start) for start in starts.get(first_line, ()))

    kept = [piece for piece in contents.pieces if not is_back(piece.data)]
    if len(kept) < len(contents.pieces):
        is_empty = not kept and contents.head.split() == new_head(Path(folder.plan).name, "\n").split()
        write_archive(folder, path, old, None if is_empty else contents._replace(pieces=kept).render())
