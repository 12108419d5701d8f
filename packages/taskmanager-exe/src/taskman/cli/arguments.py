"""Reading a command line."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import taskman
from planwork_core.commands import HELP_FORMAT, add_command, parse_command_line
from planwork_core.discovery import Surroundings
from planwork_core.tools import Tool
from taskman.cli.commands import bare_parameters, operation_named, run, takes_a_sentence
from taskman.operations import OPERATIONS
from taskman.paths import CLONE, PROJECT_VARIABLE

if TYPE_CHECKING:
    from argparse import _SubParsersAction

_NOTES = {
    "path": f"The project or worktree (or set {PROJECT_VARIABLE})",
    "agent": "Your name (or set PLANWORK_AGENT)",
    "stale": "If your version undoes others' changes: keep theirs, or it is meant",
    "rewound": "If the origin has lost history: follow it, or refill it",
    "secret": "Push what looks like a credential",
    "limit": "How many results at most",
    "section": "The heading under which the line stands, or is to stand",
    "file": "Only this file or folder",
    "rev": "An id or a jj revset; ID- is the revision before ID",
    "start": "An id or a jj revset (default: root(), the beginning)",
    "end": "The same (default: @, the files now)",
    "query": "A few words, in any order",
    "name": "The folder under worktrees/, and its branch",
    "keep_both": "Never stop at a clash: keep both sides, and name the files",
    "force": "Drop uncommitted code, never agent files",
}


def parse(words: list[str]) -> Namespace:
    """The arguments, and as `run` the function that takes them. Exits after printing help or bad usage."""
    words = _command_first(words)
    # Building one parser, and not all, is a tenth of a short command's time.
    chosen = operation_named(words[0]) if words else None
    if chosen:
        words[0] = words[0].replace("_", "-")
    parser = _parser(chosen)
    args = parse_command_line(parser, words)
    if "run" not in args:
        parser.print_help()
        parser.exit(1)
    if chosen and takes_a_sentence(chosen) and args.words:
        args.words = [" ".join(args.words)]
    return args


def _parser(only: Tool | None) -> ArgumentParser:
    summary = "Agents' task files and memory, synced with nothing lost."
    parser = ArgumentParser(prog="taskman", description=summary, formatter_class=HELP_FORMAT)
    parser.add_argument("--version", action="version", version=f"taskman {taskman.__version__}")
    parser.set_defaults(json=False)
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for tool in [only] if only else OPERATIONS:
        _add_operation(subparsers, tool)
    if only is None:
        from planwork_core.setup.cli import add_commands

        stdio = subparsers.add_parser("stdio", help="serve these commands as MCP tools")
        stdio.add_argument("--path", help=_NOTES["path"])
        stdio.set_defaults(run=_serve)
        fetch = subparsers.add_parser(
            "fetch-model", help="fetch the model with which recall finds by meaning"
        )
        fetch.set_defaults(run=_fetch_model)
        add_commands(subparsers, "taskman.install.product", skills=True)
    return parser


def _add_operation(subparsers: _SubParsersAction[ArgumentParser], tool: Tool) -> None:
    parser = add_command(subparsers, tool, _run, bare=bare_parameters(tool), notes=_NOTES)
    if tool.name == "wt":
        parser.add_argument("--new", action="store_true", help="Accepted; a missing branch is always made")
    if tool.takes("force"):
        parser.add_argument("-f", dest="force", action="store_true", default=SUPPRESS, help="As --force")


def _command_first(words: list[str]) -> list[str]:
    """The options that all commands share may also come before the command."""
    at = 0
    while at < len(words) and words[at].partition("=")[0] in ("--json", "--path", "--agent"):
        at += 2 if words[at] in ("--path", "--agent") else 1
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def _run(tool: Tool, arguments: dict[str, Any], args: Namespace) -> None:
    run(tool, arguments, args.json)


def _serve(args: Namespace) -> None:
    from taskman.server import serve

    serve(Surroundings.of_process(PROJECT_VARIABLE, args.path))


def _fetch_model(args: Namespace) -> None:
    surroundings = Surroundings.of_process(PROJECT_VARIABLE)
    store = taskman.Store.find(surroundings) if surroundings.search(CLONE) else None
    print(f"recall now uses the model in {taskman.fetch_model(store)}")
