"""The notes by which a landing that a kill has cut off is finished. Light, since every claim asks."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from powerplan.errors import UnusableState
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import StateFolder

JOURNAL = "landing.json"


def is_unsettled(file: PlanFile) -> bool:
    return file.state().stamp(JOURNAL) is not None


def read_journal(folder: StateFolder, name: str, length: int) -> list[Any] | None:
    data = folder.read(name)
    with suppress(ValueError):
        fields = json.loads(data) if data else None
        if fields is None or (isinstance(fields, list) and len(fields) == length):
            return fields
    raise UnusableState(
        f"The notes of an interrupted landing are damaged: {folder.file(name)}",
        f"Delete that file, and see with git diff whether {folder.plan} is as you want it.",
    )
