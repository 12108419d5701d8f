"""Deriving a subcommand from the declaration of a tool."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, HelpFormatter, Namespace
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from planwork_core.tools import Parameter, Tool

if TYPE_CHECKING:
    from argparse import _SubParsersAction

HELP_FORMAT = partial(HelpFormatter, width=100)
"""Measuring the terminal would import shutil on every run."""

Run = Callable[[Tool, dict[str, Any], Namespace], int | None]
"""How a product answers a command, given the tool's arguments and all that was parsed."""


def add_command(
    subparsers: _SubParsersAction[ArgumentParser],
    tool: Tool,
    run: Run,
    *,
    bare: Sequence[str] | None = None,
    notes: Mapping[str, str] | None = None,
    readers: Mapping[str, Callable[[str], object]] | None = None,
) -> ArgumentParser:
    """Add the tool's name with dashes, a flag for each parameter and `--json`. Sets `run(args)`.

    `bare` names the parameters that may stand without their flags, in order; by default the required ones.
    `notes` is help that would cost a model tokens, and `readers` turn a word into a value of another type.
    """
    summary = tool.description.partition(". ")[0].rstrip(".").replace("%", "%%")
    parser = subparsers.add_parser(
        tool.name.replace("_", "-"),
        help=summary[0].lower() + summary[1:],
        description=tool.description,
        formatter_class=HELP_FORMAT,
    )
    parameters = {each.name: each for each in (*tool.parameters, *tool.shared)}
    if bare is None:
        bare = [name for name, each in parameters.items() if each.is_required]
    if bare:
        names = " ".join(map(str.upper, bare))
        parser.add_argument("words", nargs="*", metavar=names, help="in this order, or with their flags")
    for name, parameter in parameters.items():
        note = parameter.note or (notes or {}).get(name, "")
        options = _flag_options(parameter, (readers or {}).get(name))
        parser.add_argument(
            f"--{name.replace('_', '-')}", default=SUPPRESS, help=note.replace("%", "%%"), **options
        )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=lambda args: run(tool, _arguments(parser, parameters, bare, args), args))
    return parser


def parse_command_line(parser: ArgumentParser, words: Sequence[str]) -> Namespace:
    """Bare words may stand among the flags. An unknown flag is a usage error; after `--` it is a word."""
    words = list(words)
    literal: list[str] = []
    if "--" in words:
        at = words.index("--")
        words, literal = words[:at], words[at + 1 :]
    # argparse would read "-handle errors" as -h, so it is shown such text behind a space.
    texts = {f" {word}": word for word in words if _is_text_with_a_dash(word)}
    # It stops collecting bare words at the first flag.
    args, rest = parser.parse_known_args([f" {word}" if f" {word}" in texts else word for word in words])
    unknown = [word for word in rest if word.startswith("-") and " " not in word]
    if "words" not in args:
        unknown = rest + literal
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if rest or literal:
        args.words += rest + literal
    return Namespace(**{name: _put_back(value, texts) for name, value in vars(args).items()})


def _is_text_with_a_dash(word: str) -> bool:
    return word.startswith("-") and not word.startswith("--") and " " in word


def _put_back(value: object, texts: Mapping[str, str]) -> object:
    if isinstance(value, list):
        return [_put_back(each, texts) for each in value]
    return texts.get(value, value) if isinstance(value, str) else value


def _flag_options(parameter: Parameter, reader: Callable[[str], object] | None) -> dict[str, Any]:
    kind = parameter.kind
    if kind is bool:
        return {"action": BooleanOptionalAction if parameter.default else "store_true"}
    if get_origin(kind) is Literal:
        return {"choices": get_args(kind)}
    if get_origin(kind) is list:
        return {"nargs": "+", "action": "extend", "type": reader or get_args(kind)[0]}
    return {"type": reader or kind}


def _arguments(
    parser: ArgumentParser, parameters: Mapping[str, Parameter], bare: Sequence[str], args: Namespace
) -> dict[str, Any]:
    """Bare words fill, in order, the parameters that no flag has given."""
    given = vars(args)
    arguments = {name: given[name] for name in parameters if name in given}
    words = list(given.get("words", ()))
    for name in bare:
        if not words or name in arguments:
            continue
        kind = parameters[name].kind
        if get_origin(kind) is list:
            arguments[name], words = words, []
            continue
        word = words.pop(0)
        try:
            arguments[name] = kind(word) if kind in (int, float) else word
        except ValueError:
            parser.error(f"{name.upper()} is {word!r}, not a number")
    missing = [
        name.upper() for name, each in parameters.items() if each.is_required and name not in arguments
    ]
    if missing:
        parser.error(f"missing {', '.join(missing)}")
    if words:
        parser.error(f"unexpected {words[0]!r}")
    return arguments
