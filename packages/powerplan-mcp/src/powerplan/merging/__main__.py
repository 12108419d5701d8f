"""What git runs: `python -m powerplan.merging BASE OURS THEIRS MARKER_SIZE`. The result replaces OURS."""

import gc
import os
import posixpath
import sys
from functools import partial
from pathlib import Path

from planwork_core.console import run_command
from planwork_core.discovery import find_checkout
from planwork_core.errors import InvalidArgument
from planwork_core.git import Git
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
    base, ours, theirs = (Path(path).read_bytes() for path in arguments[:3])
    merge = partial(merge_plans, base, ours, theirs, marker_size=int(arguments[3]))
    merged, prefer = merge(), None
    if merged.conflicts and (checkout := find_checkout(Path.cwd())):
        git = Git.of(checkout)
        prefer = _SIDES.get(git.setting("powerplan.prefer"))
        merged = merge(
            prefer=prefer,
            show_base=git.setting("merge.conflictStyle") in ("diff3", "zdiff3"),
            read_archive=lambda side, name: _archive_beside(git, ours if side == "ours" else theirs, name),
        )
    # Whole or not at all, since git's fallback reads it.
    Path(f"{arguments[1]}.merged").write_bytes(merged.data)
    os.replace(f"{arguments[1]}.merged", arguments[1])
    if prefer or not merged.conflicts:
        return 0
    print(_NO_STRATEGY_OPTIONS, file=sys.stderr)
    return CONFLICT_STATUS


def _archive_beside(git: Git, plan: bytes, name: str) -> bytes | None:
    """The archive from a commit whose plan has these very bytes, since git tells a driver no commit."""
    blob = git.attempt("hash-object", "--stdin", feed=plan).text
    search = ("log", "--all", "-m", "-1", "--no-renames", "--no-show-signature", f"--find-object={blob}")
    commit, *paths = git.attempt(*search, "--format=%H", "--name-only", "-z").text.split("\0")
    names = [f"{commit}:{posixpath.join(posixpath.dirname(path.strip()), name)}" for path in paths if path]
    return next(filter(None, git.files(names)), None)


if __name__ == "__main__":
    gc.disable()  # The trees live until the process ends, so scanning them only costs time.
    sys.exit(run_command(lambda: _merge_files(sys.argv[1:])))
