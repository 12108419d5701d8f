"""Reading a command line."""

from __future__ import annotations

from argparse import ArgumentParser, HelpFormatter
from functools import partial
from types import SimpleNamespace

import taskman
from planwork_core.discovery import Surroundings
from taskman.cli.commands import COMMANDS, COMMON, PATH, Command, run
from taskman.paths import PROJECT_VARIABLE

_HELP = partial(HelpFormatter, width=100)  # Measuring the terminal would import shutil on every run.


def parse(words: list[str]) -> SimpleNamespace:
    """The arguments, and as `run` the function that takes them. Exits after printing help or bad usage."""
    words = _command_first(words)
    # Building one parser, and not all, is a tenth of a short command's time.
    chosen = words[0] if words and words[0] in COMMANDS else None
    parser = _parser(chosen)
    if chosen:
        words = [chosen, *_text_last(COMMANDS[chosen], words[1:])]
    args = parser.parse_args(words, SimpleNamespace())
    if not hasattr(args, "run"):
        parser.print_help()
        parser.exit(1)
    return args


def _parser(only: str | None) -> ArgumentParser:
    summary = "Agents' task files and memory, synced with nothing lost."
    parser = ArgumentParser(prog="taskman", description=summary, formatter_class=_HELP)
    parser.add_argument("--version", action="version", version=f"taskman {taskman.__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, command in COMMANDS.items():
        if only in (None, name):
            subparser = subparsers.add_parser(
                name, help=command.summary, description=command.summary, formatter_class=_HELP
            )
            subparser.set_defaults(run=partial(run, command))
            for names, settings in (*command.arguments, *COMMON):
                subparser.add_argument(*names, **settings)
    if only is None:
        from planwork_core.setup.cli import add_commands

        stdio = subparsers.add_parser("stdio", help="serve these commands as MCP tools")
        stdio.add_argument(*PATH[0], **PATH[1])
        stdio.set_defaults(run=_serve)
        add_commands(subparsers, "taskman.install.product", skills=True)
    return parser


def _command_first(words: list[str]) -> list[str]:
    """The options that all commands share may also come before the command."""
    at = 0
    while at < len(words) and words[at].partition("=")[0] in ("--json", "--path", "--agent"):
        at += 2 if words[at] in ("--path", "--agent") else 1
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def _text_last(command: Command, words: list[str]) -> list[str]:
    """Put what is not one of the command's options after `--`, so that a reason may start with a dash."""
    takes_value = {"-h": False, "--help": False} | {
        name: "action" not in settings
        for names, settings in (*command.arguments, *COMMON)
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


def _serve(args: SimpleNamespace) -> None:
    from taskman.server import serve

    serve(Surroundings.of_process(PROJECT_VARIABLE, args.path))
