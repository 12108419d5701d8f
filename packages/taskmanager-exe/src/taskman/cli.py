"""The `taskman` command. Starting is most of a short command's time, so argparse waits until it is needed."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import taskman
from planwork_core.console import print_json, run_command
from planwork_core.discovery import Surroundings
from planwork_core.tools import Tool
from taskman.operations import OPERATIONS, call_operation
from taskman.paths import CLONE, PROJECT_VARIABLE, restart_in_utf8_mode_if_needed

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
    words = _command_first(sys.argv[1:])
    tool = next((each for each in OPERATIONS if words and each.name == words[0].replace("-", "_")), None)
    if tool and (arguments := _plain_arguments(tool, words[1:])) is not None:
        status = run_command(partial(_run, tool, arguments))
    else:
        command, as_json = _parse(words, tool)
        status = run_command(command, as_json=as_json)
    gc.freeze()  # Spares the exit a last collection.
    return status


def _command_first(words: list[str]) -> list[str]:
    """The options that all commands share may also come before the command."""
    at = 0
    while at < len(words) and words[at].partition("=")[0] in ("--json", "--path", "--agent"):
        at += 2 if words[at] in ("--path", "--agent") else 1
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def _plain_arguments(tool: Tool, words: list[str]) -> dict[str, Any] | None:
    """Most calls give just some text. None for any other."""
    required = [each.name for each in tool.parameters if each.is_required]
    texts = [name for name in _BARE.get(tool.name, required) if name != "limit"]
    is_plain = len(required) <= len(words) <= len(texts) and not any(word[:1] == "-" for word in words)
    return dict(zip(texts, words, strict=False)) if is_plain else None


def _parse(words: list[str], only: Tool | None) -> tuple[Callable[[], int | None], bool]:
    """The command, and whether it answers in JSON. Exits after printing help or bad usage."""
    from argparse import SUPPRESS, ArgumentParser

    from planwork_core.commands import HELP_FORMAT, add_command, parse_command_line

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
    if only:  # Hints name tools, so `wt_list` works as well as `wt-list`.
        words[0] = words[0].replace("_", "-")
    else:
        from planwork_core.setup.cli import add_commands

        stdio = commands.add_parser("stdio", help="serve these commands as MCP tools")
        stdio.add_argument("--path", help=_NOTES["path"])
        stdio.set_defaults(run=lambda args: _serve(args.path))
        fetch = commands.add_parser("fetch-model", help="fetch the model with which recall finds by meaning")
        fetch.set_defaults(run=lambda args: _fetch_model())
        add_commands(commands, "taskman.install.product", skills=True)
    args = parse_command_line(parser, words)
    if "run" not in args:
        parser.print_help()
        parser.exit(1)
    if only and any(map(only.takes, _SENTENCES)) and args.words:
        args.words = [" ".join(args.words)]
    return partial(args.run, args), args.json


def _run(tool: Tool, arguments: dict[str, Any], args: Any = None) -> None:
    answer = call_operation(tool, Surroundings.of_process(PROJECT_VARIABLE), arguments)
    if answer.notice:
        print(f"note: {answer.notice}", file=sys.stderr)
    if args and args.json:
        print_json(answer.as_json())
    else:
        print(answer.view(answer.result))


def _serve(path: str | None) -> None:
    from taskman.server import serve

    serve(Surroundings.of_process(PROJECT_VARIABLE, path))


def _fetch_model() -> None:
    surroundings = Surroundings.of_process(PROJECT_VARIABLE)
    store = taskman.Store.find(surroundings) if surroundings.search(CLONE) else None
    print(f"recall now uses the model in {taskman.fetch_model(store)}")
