"""Who changed what, one JSON object a line, oldest first."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TypedDict

from powerplan.edits import undo
from powerplan.edits.splice import Outcome
from powerplan.edits.undo import Patch
from powerplan.markdown.patterns import pattern
from powerplan.newer_typing import Required
from powerplan.storage.outside.last_version import digest_of
from powerplan.storage.state_folder import StateFolder

MAX_BYTES = 2_000_000
MOST_BACKUPS = 10

_FILE = "journal.jsonl"
_BACKUP = pattern(r"backup-[0-9]+\.md")
_MOST_PATCH_BYTES = 200_000


_BASIC_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("key", "session", "copy", "operation", "summary"), str),
    "time": (int, float),
    "agent": (str, type(None)),
    "tasks": list,
}


class JournalEntry(TypedDict, total=False):
    key: Required[str]
    time: Required[float]
    agent: Required[str | None]
    session: Required[str]
    copy: Required[str]
    operation: Required[str]
    tasks: Required[list[str]]
    summary: Required[str]
    count: int
    """How many tasks it changed, where `tasks` has only the first."""
    checkout: str
    """Git's name for the worktree. Format 1 had only `copy`, the plan's path."""
    digest: int
    """The CRC-32 of the plan as the change left it. Only changes of the file have one."""
    patches: list[Patch]
    final_newline: bool
    """Whether the plan had one, if the change altered that, as by leaving it empty."""
    backup: str
    """The name of the file that holds the whole plan as it was, instead of patches."""
    kinds: list[str]
    """Those of the events that it added to the team record."""
    undoes: str
    archive: str
    """The name of the file that the change moved iterations to."""


def add_way_back(folder: StateFolder, entry: JournalEntry, outcome: Outcome) -> None:
    """Put into the entry what `undo` needs. Only under the lock."""
    entry["digest"] = outcome.after.derived(digest_of)
    if sum(len(hunk.old) + len(hunk.new) + 200 for hunk in outcome.hunks) > _MOST_PATCH_BYTES:
        entry["backup"] = back_up(folder, outcome.before.data)
        folder.write(_patches_beside(entry["backup"]), json.dumps(undo.record(outcome)).encode())
    else:
        entry["patches"] = undo.record(outcome)
        if outcome.before.framing != outcome.after.framing:
            entry["final_newline"] = outcome.before.framing.final_newline


def large_patches(folder: StateFolder, entry: JournalEntry) -> list[Patch] | None:
    """Those of a change that was too large for the journal, for as long as its backup is kept."""
    with suppress(ValueError):
        patches: list[Patch] = json.loads(folder.read(_patches_beside(entry.get("backup", ""))))
        return patches
    return None


def _patches_beside(backup: str) -> str:
    return f"{backup}.patches.json"


def append(folder: StateFolder, entry: JournalEntry) -> None:
    folder.append(_FILE, [json.dumps(entry, separators=(",", ":")).encode()], MAX_BYTES)


def newest_first(folder: StateFolder) -> Iterator[JournalEntry]:
    folder.check_format()
    for line in filter(None, reversed(folder.read(_FILE).split(b"\n"))):
        with suppress(ValueError, RecursionError):
            if _is_whole(entry := json.loads(line)):
                yield entry


def _is_whole(entry: object) -> bool:
    """Whether it has every basic field, with a value of the right type."""
    return (
        isinstance(entry, dict)
        and all(isinstance(entry.get(field, ...), kind) for field, kind in _BASIC_TYPES.items())
        and all(isinstance(id, str) for id in entry["tasks"])
    )


def is_from(entry: JournalEntry, folder: StateFolder) -> bool:
    """Whether it changed this copy of the plan, under whatever mount."""
    return entry["checkout"] == folder.checkout_name if "checkout" in entry else entry["copy"] == folder.plan


def described(entry: JournalEntry) -> str:
    return f"{entry['operation']} ({entry['summary']})"


def back_up(folder: StateFolder, data: bytes) -> str:
    """Keep a whole plan, and give the name of its file. Only under the lock."""
    kept = sorted(name for name in os.listdir(folder.path) if _BACKUP.fullmatch(name))
    number = int(kept[-1].removeprefix("backup-").removesuffix(".md")) + 1 if kept else 1
    name = f"backup-{number:08}.md"
    folder.write(name, data)
    for old in kept[: 1 - MOST_BACKUPS]:
        os.unlink(folder.file(old))
        with suppress(FileNotFoundError):
            os.unlink(folder.file(_patches_beside(old)))
    return name
