"""The name by which the team record knows a task."""

from __future__ import annotations

from functools import lru_cache
from zlib import crc32

from powerplan.markdown.ids import is_hashed
from powerplan.plan.model import Task


def name_of(task: Task) -> str:
    """A task's name in the record: a hashed id alone, or any other id with its words, since that may
    come twice.
    """
    return _name(task.id, task.item.unlabelled)


@lru_cache(maxsize=4096)
def _name(id: str, words: str) -> str:
    return id if is_hashed(id) else f"{id} {crc32(' '.join(words.split()).encode()):x}"


def id_in(name: str) -> str:
    return name.partition(" ")[0]
