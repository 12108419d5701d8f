"""The `taskman` command."""

from __future__ import annotations

import gc
import sys
from argparse import ArgumentParser, HelpFormatter, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import taskman
from planwork_core.console import print_json, run_command
from planwork_core.discovery import Surroundings
from taskman import views
from taskman.fronts import Answer, Request
from taskman.layout import PROJECT_VARIABLE
from taskman.utf8 import restart_in_utf8_mode_if_needed

Argument = tuple[tuple[str, ...], dict[str, Any]]


def _argument(*names: str, **settings: Any) -> Argument:
    return names, settings


class _Command(NamedTuple):
    summary: str
    answer: Callable[[Request, Namespace], Answer]
    arguments: Sequence[Argument] = ()


_HELP = partial(HelpFormatter, width=100)  # Measuring the terminal would import shutil on every run.
_PATH = _argument("--path", metavar="FOLDER", help=f"the project or worktree (or set {PROJECT_VARIABLE})")
_COMMON = (
    _PATH,
    _argument("--agent", metavar="ID", help="who is working (or set PLANWORK_AGENT)"),
    _argument("--json", action="store_true", help="print the result as JSON"),
)
_REASON = _argument("reason", help="what changed, and why")
_FILE = _argument("file", help="a name inside .agent-files")
_RANGE = (
    _FILE,
    _argument("start", help="an id or a jj revset; root() is the beginning"),
    _argument("end", nargs="?", default="@", help="the same (default: @, the files now)"),
)


def _search(request: Request, args: Namespace) -> Answer:
    file = args.file_option or args.file
    limit = args.limit if args.limit_option is None else args.limit_option
    return request.run(taskman.history_search, views.found, args.pattern, file, limit)


_COMMANDS = {
    "init": _Command(
        "make the agent files in this folder, or join or take over existing ones",
        lambda request, args: request.init(args.origin),
        [_argument("--origin", metavar="URL", help="share through this git remote")],
    ),
    "resume": _Command("pull, and sum up the state of the work", lambda request, args: request.resume()),
    "describe": _Command(
        "record the files under a reason, in this clone",
        lambda request, args: request.run(taskman.describe, views.checkpoint, args.reason),
        [_REASON],
    ),
    "sync": _Command(
        "record the files, merge others' work in, and push",
        lambda request, args: request.run(taskman.sync, views.synced, args.reason, args.stale),
        [
            _REASON,
            _argument(
                "--stale",
                choices=("keep", "meant"),
                help="if your files undo what a pull brought: keep others' changes, or say it is meant",
            ),
        ],
    ),
    "snapshot": _Command(
        "keep the present version of every file, unnamed",
        lambda request, args: request.run(taskman.snapshot, views.snapshot),
    ),
    "restore": _Command(
        "put a file back as it was at a revision",
        lambda request, args: request.run(taskman.restore, views.restored, args.file, args.rev),
        [_FILE, _argument("rev", help="an id or a jj revset; ID- is the revision before ID")],
    ),
    "history-diffs": _Command(
        "show what each revision in a range did to a file",
        lambda request, args: request.run(
            taskman.history_diffs, views.diffs, args.file, args.start, args.end
        ),
        _RANGE,
    ),
    "history-batch": _Command(
        "show each version of a file in a range",
        lambda request, args: request.run(
            taskman.history_batch, views.contents, args.file, args.start, args.end
        ),
        _RANGE,
    ),
    "history-search": _Command(
        "find text in every version, also deleted text",
        _search,
        [
            _argument("pattern", help="text in any case, or exact:LINE, glob:LINE or regex:PATTERN"),
            _argument("file", nargs="?", help="only this file or folder"),
            _argument("limit", nargs="?", type=int, default=20, help="the most hits (default: 20)"),
            _argument("--file", dest="file_option", metavar="FILE", help="the same as file"),
            _argument("--limit", dest="limit_option", type=int, metavar="N", help="the same as limit"),
        ],
    ),
    "wt": _Command(
        "make worktrees/NAME with its own clone; without a name, equip this worktree",
        lambda request, args: request.worktree(args.name),
        [
            _argument("name", nargs="?", help="also the branch, which is made if need be"),
            _argument("--new", action="store_true", help="accepted; a missing branch is always made"),
        ],
    ),
    "wt-list": _Command(
        "list the worktrees, and whether their agent files are synced",
        lambda request, args: request.run(taskman.list_worktrees, views.worktrees),
    ),
    "wt-rm": _Command(
        "sync a worktree's agent files, then remove it",
        lambda request, args: request.run(taskman.remove_worktree, views.removed, args.name, args.force),
        [
            _argument("name"),
            _argument("-f", "--force", action="store_true", help="drop uncommitted code, never agent files"),
        ],
    ),
    "wt-prune": _Command(
        "forget worktrees whose folders have gone",
        lambda request, args: request.run(taskman.prune_worktrees, views.pruned),
    ),
}


def main() -> int:
    restart_in_utf8_mode_if_needed()
    gc.freeze()  # Spares the collector all that was imported, now and at the exit.
    words = _command_first(sys.argv[1:])
    # Building one parser, and not all, is a tenth of a short command's time.
    chosen = words[0] if words and words[0] in _COMMANDS else None
    parser = _parser(chosen)
    args = parser.parse_args([chosen, *_text_last(_COMMANDS[chosen], words[1:])] if chosen else words)
    if "run" not in args:
        parser.print_help()
        return 1
    return run_command(partial(args.run, args), as_json=getattr(args, "json", False))


def _parser(only: str | None) -> ArgumentParser:
    summary = "Agents' task files and memory, synced with nothing lost."
    parser = ArgumentParser(prog="taskman", description=summary, formatter_class=_HELP)
    parser.add_argument("--version", action="version", version=f"taskman {taskman.__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, command in _COMMANDS.items():
        if only in (None, name):
            subparser = subparsers.add_parser(
                name, help=command.summary, description=command.summary, formatter_class=_HELP
            )
            subparser.set_defaults(run=partial(_run, command))
            for names, settings in (*command.arguments, *_COMMON):
                subparser.add_argument(*names, **settings)
    if only is None:
        from planwork_core.setup import add_commands

        stdio = subparsers.add_parser("stdio", help="serve these commands as MCP tools")
        stdio.add_argument(*_PATH[0], **_PATH[1])
        stdio.set_defaults(run=_serve)
        add_commands(subparsers, "taskman.product", skills=True)
    return parser


def _command_first(words: list[str]) -> list[str]:
    """The options that all commands share may also come before the command."""
    at = 0
    while at < len(words) and words[at].partition("=")[0] in ("--json", "--path", "--agent"):
        at += 2 if words[at] in ("--path", "--agent") else 1
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def _text_last(command: _Command, words: list[str]) -> list[str]:
    """Put what is not one of the command's options after `--`, so that a reason may start with a dash."""
    takes_value = {"-h": False, "--help": False} | {
        name: "action" not in settings
        for names, settings in (*command.arguments, *_COMMON)
        for name in names
        if name.startswith("-")
    }
    options: list[str] = []
    text: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            text += rest
        elif takes_value.get(word) and (value := next(rest, None)) is not None:
            options.append(f"{word}={value}")
        else:
            (options if word.partition("=")[0] in takes_value else text).append(word)
    return [*options, "--", *text] if text else options


def _run(command: _Command, args: Namespace) -> None:
    answer = command.answer(Request(Surroundings.of_process(PROJECT_VARIABLE), args.path, args.agent), args)
    if answer.notice:
        print(f"note: {answer.notice}", file=sys.stderr)
    if args.json:
        print_json(answer.as_json())
    else:
        print(answer.text())


def _serve(args: Namespace) -> None:
    from taskman.server import serve

    serve(Surroundings.of_process(PROJECT_VARIABLE, args.path))
