"""What git runs: `python -m powerplan.merging BASE OURS THEIRS MARKER_SIZE`. The result replaces OURS."""

import gc
import sys
from functools import cache, partial
from pathlib import Path

from planwork_core.console import run_command
from planwork_core.errors import InvalidArgument
from planwork_core.files import replace_file
from powerplan.merging import CONFLICT_STATUS
from powerplan.merging.merge import merge_plans
from powerplan.merging.ordering import Side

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
    base, ours, theirs = (Path(each).read_bytes() for each in arguments[:3])

    @cache
    def read_archive(side: Side, name: str) -> bytes | None:
        from powerplan.merging.from_git import archive_beside

        return archive_beside(ours if side == "ours" else theirs, name)

    merge = partial(merge_plans, base, ours, theirs, marker_size=int(arguments[3]), read_archive=read_archive)
    merged, prefer = merge(), None
    if merged.conflicts:
        from powerplan.merging.from_git import conflict_settings

        prefer, show_base = conflict_settings()
        if prefer or show_base:
            merged = merge(prefer=prefer, show_base=show_base)
    replace_file(Path(arguments[1]), merged.data)
    if merged.conflicts and not prefer:
        print(_NO_STRATEGY_OPTIONS, file=sys.stderr)
        return CONFLICT_STATUS
    return 0


if __name__ == "__main__":
    gc.disable()  # The trees live until the process ends, so scanning them only costs time.
    sys.exit(run_command(lambda: _merge_files(sys.argv[1:])))
