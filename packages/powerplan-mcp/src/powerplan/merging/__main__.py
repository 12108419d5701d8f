"""What git runs: `python -m powerplan.merging BASE OURS THEIRS MARKER_SIZE`. The result replaces OURS."""

import gc
import sys
from pathlib import Path

from planwork_core.console import run_command
from planwork_core.errors import InvalidArgument
from planwork_core.files import replace_file
from powerplan.merging import CONFLICT_STATUS
from powerplan.merging.merge import merge_plans
from powerplan.merging.ordering import Side

_SIDES: dict[str, Side] = {"ours": "ours", "theirs": "theirs"}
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
    base, ours, theirs = map(Path, arguments[:3])
    versions = [path.read_bytes() for path in (base, ours, theirs)]
    size = int(arguments[3])
    merged = merge_plans(*versions, marker_size=size)
    if merged.conflicts:
        prefer, show_base = _conflict_settings()
        if prefer or show_base:
            merged = merge_plans(*versions, marker_size=size, prefer=prefer, show_base=show_base)
        if prefer:
            merged = merged._replace(conflicts=0)
        else:
            print(_NO_STRATEGY_OPTIONS, file=sys.stderr)
    replace_file(ours, merged.data)
    return CONFLICT_STATUS if merged.conflicts else 0


def _conflict_settings() -> tuple[Side | None, bool]:
    """The side that git's config prefers, and whether it shows the base. A clean merge loads none of this."""
    from planwork_core.discovery import find_checkout
    from powerplan.vcs.git import Git

    checkout = find_checkout(Path.cwd())
    if checkout is None:
        return None, False
    git = Git(checkout)
    return _SIDES.get(git.setting("powerplan.prefer")), git.setting("merge.conflictStyle") in (
        "diff3",
        "zdiff3",
    )


if __name__ == "__main__":
    gc.disable()  # The trees live until the process ends, so scanning them only costs time.
    sys.exit(run_command(lambda: _merge_files(sys.argv[1:])))
