"""The command line: each operation as a subcommand. With none, it serves MCP."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from planwork_core import setup
from planwork_core.console import run_command
from planwork_core.discovery import Surroundings
from powerplan import __version__
from powerplan.board import command as board
from powerplan.cli.commands import add_operation
from powerplan.locating import PLAN_VARIABLE
from powerplan.merging import command as merging
from powerplan.operations.catalog import OPERATIONS

__all__ = ["build_parser", "main"]


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="powerplan",
        description="Read and change PLAN.md safely. Without a command, serve MCP on stdin and stdout.",
    )
    parser.add_argument("--version", action="version", version=f"powerplan {__version__}")
    parser.add_argument("--plan", help=f"the plan file (default: {PLAN_VARIABLE}, else the nearest PLAN.md)")
    parser.add_argument("--tools", choices=("all", "worker"), default="all", help="which tools to serve")
    parser.set_defaults(run=_serve, json=False)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for operation in OPERATIONS:
        add_operation(subparsers, operation)
    # Commands that are not operations. Each sets `run(args)`, and imports its work only when run.
    board.add_commands(subparsers)
    merging.add_commands(subparsers)
    setup.add_commands(subparsers, "powerplan.product")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args, rest = parser.parse_known_args(arguments)
    # argparse stops collecting bare words at the first flag.
    if rest and ("words" not in args or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.words += rest
    return run_command(lambda: args.run(args), as_json=args.json)


def _serve(args: argparse.Namespace) -> None:
    from powerplan.server import run_server

    run_server(Surroundings.of_process(PLAN_VARIABLE, args.plan), worker=args.tools == "worker")
