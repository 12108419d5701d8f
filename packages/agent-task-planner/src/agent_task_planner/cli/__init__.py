"""The command line."""

import argparse
import gc
import sys
from collections.abc import Sequence
from functools import partial
from threading import Event
from typing import Any

from agent_task_planner import __version__, server
from agent_task_planner.catalog import BY_TOOL, INFEASIBLE, QUESTIONS, Question
from agent_task_planner.cli.request_file import read_request
from agent_task_planner.cli.views import view
from planwork_core.console import run_command
from planwork_core.setup.cli import add_commands
from planwork_core.tools import Call

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""A large request makes many objects, and none of them is garbage."""
_SECONDS_BETWEEN_LOGGED_LINES = 4

_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "agents": ("--agents", {"type": int, "metavar": "N"}),
    "deadline": ("--deadline", {"type": float, "metavar": "N"}),
    "explain": ("--explain", {"action": "store_true"}),
    "time_limit_seconds": ("--time-limit", {"type": float, "metavar": "SECONDS"}),
}
"""The fields that a flag may set, in each request that has them. The flag wins over the file."""


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] in BY_TOOL:  # Notes name the tools, so those names work too.
        arguments[0] = BY_TOOL[arguments[0]].command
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
    for question in QUESTIONS:
        _add_arguments(subparsers.add_parser(question.command, help=question.summary), question)
    stdio = subparsers.add_parser("stdio", help="serve the same over MCP")
    stdio.set_defaults(run=lambda args: server.main(), json=False)
    add_commands(subparsers, "agent_task_planner.install.product", hooks=False)
    return parser


def _add_arguments(parser: argparse.ArgumentParser, question: Question) -> None:
    parser.description, parser.epilog = question.tool.description, f"A request: {question.example}"
    parser.add_argument("file", metavar="FILE", help="the request, as JSON; - for standard input")
    for name, (flag, options) in _FLAGS.items():
        if field := question.model.model_fields.get(name):
            parser.add_argument(flag, dest=name, default=argparse.SUPPRESS, help=field.description, **options)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=partial(_answer, question))


def _answer(question: Question, args: argparse.Namespace) -> int:
    from_flags = {name: getattr(args, name) for name in _FLAGS if name in args}
    request = question.model.model_validate(read_request(args.file) | from_flags)
    result = question.tool.invoke(request, arguments={}, call=Call(Event(), _ProgressLines()))
    print(result.model_dump_json() if args.json else view(result, request))
    return 0 if getattr(result, "feasible", True) else INFEASIBLE


class _ProgressLines:
    """A terminal gets every report. A log or an agent, which pays for each line, gets one now and then."""

    def __init__(self) -> None:
        self._pause = 0 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOGGED_LINES
        self._last = 0.0

    def __call__(self, spent: float, limit: float | None, status: str | None) -> None:
        if spent >= self._last + self._pause:
            self._last = spent
            print(f"[{spent:.1f} of {limit:g} s] {status}", file=sys.stderr, flush=True)
