"""The command line: each operation as a subcommand. With none, it serves MCP."""

from __future__ import annotations

import gc
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import argparse
    from collections.abc import Sequence

__all__ = ["main"]

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Importing makes many objects and no garbage, so a short command should end before the first collection."""


def _parser_for(arguments: Sequence[str]) -> argparse.ArgumentParser:
    """With only the subcommands that may be meant, since building them all would slow every start."""
    import argparse

    from planwork_core.commands import HELP_FORMAT
    from powerplan import __version__
    from powerplan.cli.operations import add_operation
    from powerplan.operations.catalog import NAMES, operation
    from powerplan.storage.places import PLAN_VARIABLE

    parser = argparse.ArgumentParser(
        prog="powerplan",
        description="Read and change PLAN.md safely. Without a command, serve MCP on stdin and stdout.",
        formatter_class=HELP_FORMAT,
    )
    parser.add_argument("--version", action="version", version=f"powerplan {__version__}")
    parser.add_argument("--plan", help=f"the plan file (default: {PLAN_VARIABLE}, else the nearest PLAN.md)")
    _add_tools_option(parser)
    parser.set_defaults(run=_serve, json=False)
    if len(arguments) % 2 == 0 and set(arguments[::2]) <= {"--plan", "--tools"}:
        return parser
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    if arguments[0] == "plans":
        from powerplan.cli import plans

        plans.add_commands(subparsers)
        return parser
    named = [name for name in NAMES if name == arguments[0].replace("-", "_")]
    for name in named or NAMES:
        add_operation(subparsers, operation(name))
    if not named:
        _add_other_commands(subparsers)
    return parser


def _add_other_commands(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Those that are not operations. Each sets `run(args)`, and imports its work only when run."""
    from planwork_core.setup import cli as setup
    from powerplan.cli import board, draft, merge_driver, plans, run, status, trackers
    from powerplan.cli.plan_option import add_plan_option

    for module in (plans, draft, run, status, trackers, board, merge_driver):
        module.add_commands(subparsers)
    setup.add_commands(subparsers, "powerplan.install.product")
    add_plan_option(subparsers.choices["install-mcp"])
    _add_tools_option(subparsers.choices["install-mcp"])


def _add_tools_option(parser: argparse.ArgumentParser) -> None:
    from argparse import SUPPRESS

    parser.add_argument("--tools", choices=("all", "worker"), default=SUPPRESS, help="which tools to serve")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments and arguments[0].isidentifier():
        arguments[0] = arguments[0].replace("_", "-")  # Hints name tools, so those names work too.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from planwork_core.commands import parse_command_line
    from planwork_core.console import run_command

    args = parse_command_line(_parser_for(arguments), arguments)
    status = run_command(lambda: args.run(args), as_json=args.json)
    gc.freeze()  # Spares the exit a last collection.
    return status


def _serve(args: argparse.Namespace) -> None:
    from planwork_core.discovery import Surroundings
    from powerplan.server import run_server
    from powerplan.storage.places import PLAN_VARIABLE

    if sys.stdin.isatty():
        print(
            "Serving MCP on stdin. Press Ctrl-C to stop; powerplan --help lists the commands.",
            file=sys.stderr,
        )
    run_server(
        Surroundings.of_process(PLAN_VARIABLE, args.plan), worker=getattr(args, "tools", None) == "worker"
    )
