"""The `taskman` command."""

import gc
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

import taskman
from planwork_core.commands import HELP_FORMAT, add_command, parse_command_line
from planwork_core.console import print_json, run_command
from planwork_core.discovery import Surroundings
from planwork_core.tools import Tool
from taskman.dispatch import call_operation
from taskman.operations import OPERATIONS
from taskman.paths import CLONE, PROJECT_VARIABLE
from taskman.utf8 import restart_in_utf8_mode_if_needed

_BARE = {
    "history_search": ("pattern", "file", "limit"),
    "history_diffs": ("file", "start", "end"),
    "history_batch": ("file", "start", "end"),
    "remember": ("text",),
    "resume": ("task",),
    "wt": ("name",),
}
"""Where optional parameters may stand without their flags too."""
_SENTENCES = ("reason", "query", "text")
"""These need no quotes, as in `taskman recall failing cookies`."""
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


def main() -> int:
    restart_in_utf8_mode_if_needed()
    gc.disable()  # A command ends before its garbage matters. The server turns this on again.
    args = _parse(_command_first(sys.argv[1:]))
    status = run_command(lambda: args.run(args), as_json=args.json)
    gc.freeze()  # Spares the exit a last collection.
    return status


def _command_first(words: list[str]) -> list[str]:
    """The options that all commands share may also come before the command."""
    at = 0
    while at < len(words) and words[at].partition("=")[0] in ("--json", "--path", "--agent"):
        at += 2 if words[at] in ("--path", "--agent") else 1
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def _parse(words: list[str]) -> Namespace:
    """The arguments, and as `run` the function that takes them. Exits after printing help or bad usage."""
    chosen = next((tool for tool in OPERATIONS if words and tool.name == words[0].replace("-", "_")), None)
    if chosen:  # Hints name tools, so `wt_list` works as well as `wt-list`.
        words[0] = words[0].replace("_", "-")
    parser = _parser(chosen)
    args = parse_command_line(parser, words)
    if "run" not in args:
        parser.print_help()
        parser.exit(1)
    if chosen and any(map(chosen.takes, _SENTENCES)) and args.words:
        args.words = [" ".join(args.words)]
    return args


def _parser(only: Tool | None) -> ArgumentParser:
    """Building all the commands' parsers would be a tenth of a short command's time."""
    summary = "Agents' task files and memory, synced with nothing lost."
    parser = ArgumentParser(prog="taskman", description=summary, formatter_class=HELP_FORMAT)
    parser.add_argument("--version", action="version", version=f"taskman {taskman.__version__}")
    parser.set_defaults(json=False)
    commands = parser.add_subparsers(metavar="COMMAND")
    for tool in [only] if only else OPERATIONS:
        command = add_command(commands, tool, _run, bare=_BARE.get(tool.name), notes=_NOTES)
        if tool.name == "wt":
            command.add_argument("--new", action="store_true", help="Accepted; a new branch is the default")
        if tool.takes("force"):
            command.add_argument("-f", dest="force", action="store_true", default=SUPPRESS, help="As --force")
    if only is None:
        from planwork_core.setup.cli import add_commands

        stdio = commands.add_parser("stdio", help="serve these commands as MCP tools")
        stdio.add_argument("--path", help=_NOTES["path"])
        stdio.set_defaults(run=_serve)
        fetch = commands.add_parser("fetch-model", help="fetch the model with which recall finds by meaning")
        fetch.set_defaults(run=_fetch_model)
        add_commands(commands, "taskman.install.product", skills=True)
    return parser


def _run(tool: Tool, arguments: dict[str, Any], args: Namespace) -> None:
    answer = call_operation(tool, Surroundings.of_process(PROJECT_VARIABLE), arguments)
    if answer.notice:
        print(f"note: {answer.notice}", file=sys.stderr)
    if args.json:
        print_json(answer.as_json())
    else:
        print(answer.text())


def _serve(args: Namespace) -> None:
    from taskman.server import serve

    serve(Surroundings.of_process(PROJECT_VARIABLE, args.path))


def _fetch_model(args: Namespace) -> None:
    surroundings = Surroundings.of_process(PROJECT_VARIABLE)
    store = taskman.Store.find(surroundings) if surroundings.search(CLONE) else None
    print(f"recall now uses the model in {taskman.fetch_model(store)}")
