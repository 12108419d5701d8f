"""The `taskman` command. Starting is most of a short command's time, so imports wait until needed."""

import gc
import sys
from functools import partial

from taskman.utf8 import restart_in_utf8_mode_if_needed


def main() -> int:
    restart_in_utf8_mode_if_needed()
    gc.disable()  # A command ends before its garbage matters. The server turns this on again.
    from planwork_core.console import run_command
    from taskman.cli.commands import operation_named, plain_arguments, run

    words = sys.argv[1:]
    tool = operation_named(words[0]) if words else None
    if tool and (arguments := plain_arguments(tool, words[1:])) is not None:
        command, as_json = partial(run, tool, arguments), False
    else:
        from taskman.cli.arguments import parse

        args = parse(words)
        command, as_json = partial(args.run, args), args.json
    status = run_command(command, as_json=as_json)
    gc.freeze()  # Spares the exit a last collection.
    return status
