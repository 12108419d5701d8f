"""The command line: each operation as a subcommand. With none, it serves MCP."""

from __future__ import annotations

import gc
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module

from planwork_core.commands import HELP_FORMAT, parse_command_line
from planwork_core.console import run_command
from planwork_core.discovery import Surroundings
from planwork_core.setup import cli as setup
from powerplan import __version__
from powerplan.operations.catalog import NAMES, operation
from powerplan.storage.places import PLAN_VARIABLE

__all__ = ["main"]

_COLLECTION_THRESHOLDS = (100_000, 0, 0)
"""A short command ends before the first collection. They go deep, so that a server frees old plans."""

_MODULES = {
    "plans": ("plans",),
    "draft": ("draft",),
    "run": ("run", "diff", "approve"),
    "status": ("status", "logs"),
    "importing": ("import",),
    "report": ("report",),
    "board": ("board",),
    "merge_driver": ("install-merge-driver", "uninstall-merge-driver"),
}
"""The commands that are not operations, by the module whose `add_commands` adds them."""


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    at = 0
    while at < len(arguments) and arguments[at] in ("--plan", "--tools"):
        at += 2
    parser = _top_parser()
    if at < len(arguments) and arguments[at] != "--version":
        if arguments[at].isidentifier():
            arguments[at] = arguments[at].replace("_", "-")  # Hints name tools, so those names work too.
        _add_commands(parser, arguments[at])
    args = parse_command_line(parser, arguments)
    status = run_command(lambda: args.run(args), as_json=args.json)
    gc.freeze()  # Spares the exit a last collection.
    return status


def _top_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="powerplan",
        description="Read and change PLAN.md safely. Without a command, serve MCP on stdin and stdout.",
        formatter_class=HELP_FORMAT,
    )
    parser.add_argument("--version", action="version", version=f"powerplan {__version__}")
    parser.add_argument("--plan", help=f"the plan file (default: {PLAN_VARIABLE}, else the nearest PLAN.md)")
    _add_tools_option(parser)
    parser.set_defaults(run=_serve, json=False)
    return parser


def _add_commands(parser: ArgumentParser, word: str) -> None:
    """Add the command that the word names, else all of them. Loading all would slow every start."""
    from powerplan.cli.common import add_plan_option
    from powerplan.cli.operations import add_operation

    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    operations = [name for name in NAMES if name.replace("_", "-") == word]
    modules = [module for module, names in _MODULES.items() if word in names]
    wants_all = not (operations or modules)
    for name in NAMES if wants_all else operations:
        add_operation(commands, operation(name))
    for module in _MODULES if wants_all else modules:
        import_module(f"{__name__}.{module}").add_commands(commands)
    if wants_all:
        setup.add_commands(commands, "powerplan.install.product")
        add_plan_option(commands.choices["install-mcp"])
        _add_tools_option(commands.choices["install-mcp"])


def _add_tools_option(parser: ArgumentParser) -> None:
    parser.add_argument("--tools", choices=("all", "worker"), default=SUPPRESS, help="which tools to serve")


def _serve(args: Namespace) -> None:
    from powerplan.server import run_server

    if sys.stdin.isatty():
        print(
            "Serving MCP on stdin. Press Ctrl-C to stop; powerplan --help lists the commands.",
            file=sys.stderr,
        )
    run_server(
        Surroundings.of_process(PLAN_VARIABLE, args.plan), worker=getattr(args, "tools", None) == "worker"
    )
