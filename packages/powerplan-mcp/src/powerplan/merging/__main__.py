"""What git runs: `python -m powerplan.merging BASE OURS THEIRS MARKER_SIZE`. The result replaces OURS."""

import gc
import os
import sys
from functools import cache, partial

from planwork_core.console import run_command
from planwork_core.errors import InvalidArgument
from powerplan.merging import CONFLICT_STATUS
from powerplan.merging.from_git import archive_beside, conflict_settings
from powerplan.merging.merge import merge_plans

_NO_STRATEGY_OPTIONS = (
    "powerplan: the plan has conflicts. git does not pass -X ours or -X theirs to a merge driver; "
    "to settle them for one side, run git with -c powerplan.prefer=ours or -c powerplan.prefer=theirs."
)


def _merge_files(arguments: list[str]) -> int:
    if len(arguments) != 4 or not arguments[3].isdecimal():
        raise InvalidArgument(
            "This takes BASE, OURS, THEIRS and a marker size.",
            "Let git run it: powerplan install-merge-driver.",
        )
    versions = [_read(path) for path in arguments[:3]]
    data, has_conflicts = _merge(versions, int(arguments[3]))
    _replace(arguments[1], data)
    if has_conflicts:
        print(_NO_STRATEGY_OPTIONS, file=sys.stderr)
    return CONFLICT_STATUS if has_conflicts else 0


def _merge(versions: list[bytes], marker_size: int) -> tuple[bytes, bool]:
    base, ours, theirs = versions

    @cache
    def read_archive(side: str, name: str) -> bytes | None:
        return archive_beside(ours if side == "ours" else theirs, name)

    merge = partial(merge_plans, base, ours, theirs, marker_size=marker_size, read_archive=read_archive)
    merged, prefer = merge(), None
    if merged.conflicts:
        prefer, show_base = conflict_settings()
        if prefer or show_base:
            merged = merge(prefer=prefer, show_base=show_base)
    return merged.data, bool(merged.conflicts) and not prefer


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _replace(path: str, data: bytes) -> None:
    """Whole or not at all, since git's fallback reads it. It is a scratch file, so it need not be flushed."""
    with open(f"{path}.merged", "wb") as file:
        file.write(data)
    os.replace(file.name, path)


if __name__ == "__main__":
    gc.disable()  # The trees live until the process ends, so scanning them only costs time.
    sys.exit(run_command(lambda: _merge_files(sys.argv[1:])))
