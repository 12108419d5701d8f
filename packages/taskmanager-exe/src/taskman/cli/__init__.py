"""The `taskman` command. Starting is most of a short command's time, so imports wait until needed."""

import gc
import sys
from functools import partial
from types import SimpleNamespace

from taskman.utf8 import restart_in_utf8_mode_if_needed


def main() -> int:
    restart_in_utf8_mode_if_needed()
    gc.disable()  # Importing makes no garbage.
    from planwork_core.console import run_command
    from taskman.cli.commands import COMMANDS, run

    words = sys.argv[1:]
    command = COMMANDS.get(words[0]) if len(words) == 1 else None
    if command and not command.arguments:  # Such as `snapshot`: there is nothing to parse.
        args = SimpleNamespace(run=partial(run, command), path=None, agent=None, json=False)
    else:
        from taskman.cli.arguments import parse

        args = parse(words)
    gc.freeze()  # Spares the collector all that was imported, now and at the exit.
    gc.enable()
    return run_command(partial(args.run, args), as_json=getattr(args, "json", False))
