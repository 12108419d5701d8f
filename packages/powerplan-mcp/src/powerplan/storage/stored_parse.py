"""A parsed plan as a file in the local state. It is only a cache: if anything is amiss, it is passed over."""

from __future__ import annotations

import io
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import pyromark

from planwork_core.derived import source_checksum
from powerplan.plan.model import Plan
from powerplan.plan.parse import parse
from powerplan.storage.state_folder import StateFolder

_FILE = "parsed"
_CHECKSUM_BYTES = 4
_MOST_CHANGED_SHARE = 0.1
"""Storing takes a third as long as parsing, so a stored parse is kept until this much has changed."""

_PACKAGE = Path(__file__).parents[1]
_PARTS_OF_A_PLAN = {
    "array": ("array", "_array_reconstructor"),
    "powerplan.markdown.blocks": ("Block",),
    "powerplan.markdown.chapters": ("Chapter", "Subheading"),
    "powerplan.markdown.headings": ("Heading", "Number"),
    "powerplan.markdown.incremental": ("Blocks",),
    "powerplan.markdown.items": ("Item",),
    "powerplan.markdown.markers": ("Markers", "MarkerFault", "NO_MARKERS"),
    "powerplan.plan.model": ("Framing", "Plan"),
    "powerplan.plan.tasks": ("Entries", "Section"),
}


class _PlanUnpickler(pickle.Unpickler):
    """Makes nothing but the parts of a plan, so that the file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if name not in _PARTS_OF_A_PLAN.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a plan")
        return super().find_class(module, name)


def parse_from_stored(path: str, data: bytes) -> Plan:
    folder = StateFolder(Path(path))
    stored = _load(folder)
    plan = parse(data, stored)
    if stored is None or _changed_bytes(stored, plan) > len(data) * _MOST_CHANGED_SHARE:
        with suppress(OSError):
            folder.create()
            pickled = pickle.dumps(plan, pickle.HIGHEST_PROTOCOL)
            folder.overwrite(_FILE, _checksum(folder, pickled) + pickled)
    return plan


def _load(folder: StateFolder) -> Plan | None:
    with suppress(OSError, pickle.UnpicklingError):
        content = folder.read(_FILE)
        if content[:_CHECKSUM_BYTES] == _checksum(folder, memoryview(content)[_CHECKSUM_BYTES:]):
            stream = io.BytesIO(content)
            stream.seek(_CHECKSUM_BYTES)
            plan: Plan = _PlanUnpickler(stream).load()
            return plan
    return None


def _checksum(folder: StateFolder, pickled: bytes | memoryview) -> bytes:
    """It fails for a torn file, for one from another version of the parser, and for one copied here."""
    parser = (
        pyromark.__version__,
        source_checksum(_PACKAGE / "markdown"),
        source_checksum(_PACKAGE / "plan"),
    )
    maker = repr((parser, os.stat(folder.path).st_ino)).encode()
    return crc32(pickled, crc32(maker)).to_bytes(_CHECKSUM_BYTES, "big")


def _changed_bytes(stored: Plan, plan: Plan) -> int:
    known = set(stored.blocks.all)
    return sum([block.size for block in plan.blocks.all if block not in known])
