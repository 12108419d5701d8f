"""The command line."""

from __future__ import annotations

import argparse
import gc
import sys
from collections.abc import Sequence
from threading import Event
from typing import Any

from agent_task_planner import __version__
from agent_task_planner.catalog import INFEASIBLE, OPERATIONS
from planwork_core.console import run_command
from planwork_core.request_commands import RequestOperation, add_request_command
from planwork_core.setup.cli import add_commands
from planwork_core.tools import Call

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Loading pydantic and a request makes many objects, and none of them is garbage."""
_SECONDS_BETWEEN_LOGGED_LINES = 4


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    arguments = list(sys.argv[1:] if argv is None else argv)
    commands = {operation.tool.name: operation.command for operation in OPERATIONS}
    if arguments and arguments[0] in commands:  # Notes name the tools, so those names work too.
        arguments[0] = commands[arguments[0]]
    args = _parser().parse_args(arguments)
    status = run_command(lambda: args.run(args), as_json=args.json)
    gc.freeze()  # Spares the exit a last collection.
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-task-planner",
        description="The provably best tasks within a budget, the next action, and a team's schedule.",
        epilog="COMMAND --help shows a request.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for operation in OPERATIONS:
        add_request_command(subparsers, operation, _answer)
    subparsers.add_parser("stdio", help="serve the same over MCP").set_defaults(run=_serve, json=False)
    add_commands(subparsers, "agent_task_planner.install.product", hooks=False)
    return parser


def _answer(operation: RequestOperation, from_flags: dict[str, Any], args: argparse.Namespace) -> int:
    # Imported here, so that --help and the set-up commands do not wait for pydantic.
    from agent_task_planner.cli.request_file import read_request
    from agent_task_planner.cli.views import view

    request = operation.model().model_validate(read_request(args.file) | from_flags)
    result = operation.tool.invoke(request, arguments={}, call=Call(Event(), _ProgressLines()))
    print(result.model_dump_json() if args.json else view(result, request))
    return 0 if getattr(result, "feasible", True) else INFEASIBLE


def _serve(args: argparse.Namespace) -> None:
    from agent_task_planner import server

    server.main()


class _ProgressLines:
    """A terminal gets every report. A log or an agent, which pays for each line, gets one now and then."""

    def __init__(self) -> None:
        self._pause = 0 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOGGED_LINES
        self._last = 0.0

    def __call__(self, spent: float, limit: float | None, status: str | None) -> None:
        if spent >= self._last + self._pause:
            self._last = spent
            print(f"[{spent:.1f} of {limit:g} s] {status}", file=sys.stderr, flush=True)
