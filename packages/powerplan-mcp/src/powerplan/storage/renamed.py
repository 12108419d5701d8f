"""The ids that tasks had when they were claimed, which the other worktrees may still know them by."""

from __future__ import annotations

from collections.abc import Mapping

from powerplan.storage.state_folder import StateFolder

_FILE = "renamed"
_MAX_BYTES = 50_000


def read(folder: StateFolder) -> dict[str, str]:
    """By a task's id, its earlier one."""
    pairs = (line.partition("=") for line in folder.read(_FILE).decode(errors="replace").split())
    return {id: earlier for id, _, earlier in pairs}


def record(folder: StateFolder, earlier_ids: Mapping[str, str]) -> None:
    """Only under the lock."""
    if earlier_ids and folder.is_shared:
        folder.append(_FILE, [f"{id}={earlier}".encode() for id, earlier in earlier_ids.items()], _MAX_BYTES)
