"""What git runs: `python -m powerplan.merging BASE OURS THEIRS MARKER_SIZE`. The result replaces OURS."""

import gc
import sys
from pathlib import Path

from planwork_core.console import run_command
from planwork_core.errors import InvalidArgument
from planwork_core.files import replace_file
from powerplan.merging import CONFLICT_STATUS
from powerplan.merging.merge import merge_plans


def _merge_files(arguments: list[str]) -> int:
    if len(arguments) != 4 or not arguments[3].isdecimal():
        raise InvalidArgument(
            "This takes BASE, OURS, THEIRS and a marker size.",
            "Let git run it: powerplan install-merge-driver.",
        )
    base, ours, theirs = map(Path, arguments[:3])
    versions = (path.read_bytes() for path in (base, ours, theirs))
    merged = merge_plans(*versions, marker_size=int(arguments[3]))
    replace_file(ours, merged.data)
    return CONFLICT_STATUS if merged.conflicts else 0


if __name__ == "__main__":
    gc.disable()  # The trees live until the process ends, so scanning them only costs time.
    sys.exit(run_command(lambda: _merge_files(sys.argv[1:])))
