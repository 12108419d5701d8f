"""`powerplan import`."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from planwork_core.wording import listed
from powerplan.cli.common import Commands, new_command, plan_file, print_result, surroundings_of
from powerplan.importing.text import MOST_BYTES
from powerplan.operations.import_tasks import Imported, import_tasks
from powerplan.storage.locate import locate_for_additions

_MOST_PLACES = 3


def add_commands(commands: Commands) -> None:
    summary = "add a tracker's issues, or the steps of a plan without boxes, to the plan"
    add = new_command(commands, "import", summary, _import).add_argument
    sources = "beads, task-master, Backlog.md, GitHub, ralph, Cursor or Claude's plan mode"
    add("source", help=f"a file or folder of {sources}; or - for standard input")
    add("--agent", help="your id, for undo (default: PLANWORK_AGENT)")
    add(
        "--with-removed",
        action="store_true",
        help="also add tasks that were imported before and removed since",
    )


def _import(args: Namespace) -> None:
    agent = (surroundings_of(args).agent or None) if args.agent is None else args.agent
    file = plan_file(args, locate_for_additions, agent)
    source = sys.stdin.buffer.read(MOST_BYTES + 1) if args.source == "-" else args.source
    result = import_tasks(file, source, args.with_removed)
    print_result(args, result, _imported_lines(result))


def _imported_lines(result: Imported) -> Iterator[str]:
    yield f"{result['message'][0].upper()}{result['message'][1:]}: {result['path']}"
    states = result["states"]
    if states:
        yield "  " + ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    if states.keys() & {"started", "deferred"}:
        yield "  A started or deferred task is offered only when it is named."
    if result["present"]:
        yield f"  {result['present']} were in the plan already, and stay as they are."
    if renamed := [f"{old} is {new}" for old, new in result["renamed"].items()]:
        yield f"  Under other ids: {listed(renamed, _MOST_PLACES)}"
    if result["left_out"]:
        yield "Left out:"
        yield from (f"  {each['what']}: {listed(each['where'], _MOST_PLACES)}" for each in result["left_out"])
    if "warning" in result:
        yield result["warning"]
