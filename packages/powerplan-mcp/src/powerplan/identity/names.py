"""The name by which the team record knows a task."""

from __future__ import annotations

from zlib import crc32

from powerplan.markdown.ids import is_hashed
from powerplan.plan.model import Task


def name_of(task: Task) -> str:
    """A hashed id alone. Any other id may come twice, so a checksum of the task's words follows it."""
    if is_hashed(task.id):
        return task.id
    return f"{task.id} {crc32(' '.join(task.item.unlabelled.split()).encode()):x}"


def id_in(name: str) -> str:
    return name.partition(" ")[0]
