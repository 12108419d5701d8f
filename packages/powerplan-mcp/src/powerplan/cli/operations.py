"""Deriving a subcommand from an operation's signature."""

from __future__ import annotations

import argparse
import inspect
import sys
from dataclasses import replace
from itertools import takewhile
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.printing import for_people
from powerplan.operations.catalog import Operation
from powerplan.operations.dispatch import call_operation
from powerplan.operations.tasks import TaskChange
from powerplan.storage.locate import PLAN_VARIABLE
from powerplan.storage.session import Session

if TYPE_CHECKING:
    from argparse import _SubParsersAction

_HELP = {
    "version": "A version, or a heading's title or its start",
    "index": "From 1 within --version",
    "indexes": "Several, from 1 within --version",
    "tasks": "Several",
    "expect": "Refuse unless the task has this text",
    "force": "Override another agent's claim",
    "changes": 'Each as JSON: {"task": "id", "text": "new"}',
}


def add_operation(subparsers: _SubParsersAction[argparse.ArgumentParser], operation: Operation) -> None:
    description = " ".join((operation.function.__doc__ or "").split())
    summary = description.removeprefix("Start here. ").partition(". ")[0].rstrip(".")
    name = operation.name.replace("_", "-")
    parser = subparsers.add_parser(name, help=summary[0].lower() + summary[1:], description=description)
    parameters = list(inspect.signature(operation.function).parameters.values())[1:]
    parameters = [each for each in parameters if each.name != "call"]
    if leading := _leading(parameters):
        names = " ".join(each.name.upper() for each in leading)
        parser.add_argument("words", nargs="*", metavar=names, help="in this order, or with their flags")
    for parameter in parameters:
        _add_flag(parser, parameter)
    add_plan_option(parser)
    parser.add_argument("--agent", help="your id (default: PLANWORK_AGENT)")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=lambda args: _run(operation, parser, parameters, args))


def add_plan_option(parser: argparse.ArgumentParser) -> None:
    """`--plan` after a command as well as before it. Either way it is `args.plan`."""
    parser.add_argument(
        "--plan", "--plan-path", default=argparse.SUPPRESS, help="the plan file or its folder"
    )


def _leading(parameters: list[inspect.Parameter]) -> list[inspect.Parameter]:
    """Those that can be given without a flag: the required ones, and any that say what the call is about."""
    if parameters and parameters[0].name == "version" and parameters[0].default is None:
        return parameters[:1]
    return list(
        takewhile(lambda each: each.default is each.empty or each.name in ("task", "text"), parameters)
    )


def _add_flag(parser: argparse.ArgumentParser, parameter: inspect.Parameter) -> None:
    kind, note = parameter.annotation, _HELP.get(parameter.name)
    if get_origin(kind) is Annotated:
        kind, note = get_args(kind)
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    options: dict[str, Any] = {"default": argparse.SUPPRESS, "help": note}
    if kind is bool:
        options["action"] = argparse.BooleanOptionalAction if parameter.default else "store_true"
    elif get_origin(kind) is Literal:
        options["choices"] = get_args(kind)
    elif get_origin(kind) is list:
        options |= {
            "nargs": "+",
            "action": "extend",
            "type": _change if TaskChange in get_args(kind) else get_args(kind)[0],
        }
    else:
        options["type"] = kind
    parser.add_argument(f"--{parameter.name.replace('_', '-')}", **options)


def _change(text: str) -> TaskChange:
    import json

    change = TaskChange(**json.loads(text))
    if not all(isinstance(each, str) for each in (change.text, change.task or "", change.expect or "")):
        raise ValueError(text)
    return change if change.index is None else replace(change, index=int(change.index))


def _arguments(
    parser: argparse.ArgumentParser, parameters: list[inspect.Parameter], args: argparse.Namespace
) -> dict[str, Any]:
    """Bare words fill, in order, the leading parameters that no flag has given."""
    given = vars(args)
    arguments = {each.name: given[each.name] for each in parameters if each.name in given}
    words = given.get("words", [])
    for each in _leading(parameters):
        if words and each.name not in arguments and not (each.name == "task" and "index" in arguments):
            takes_all = get_origin(each.annotation) is list
            arguments[each.name], words = (words, []) if takes_all else (words[0], words[1:])
    missing = [
        each.name.upper() for each in parameters if each.default is each.empty and each.name not in arguments
    ]
    if missing or words:
        parser.error(f"missing {', '.join(missing)}" if missing else f"unexpected {words[0]!r}")
    return arguments


def _run(
    operation: Operation,
    parser: argparse.ArgumentParser,
    parameters: list[inspect.Parameter],
    args: argparse.Namespace,
) -> int:
    arguments = _arguments(parser, parameters, args) | {"agent": args.agent}
    surroundings = Surroundings.of_process(PLAN_VARIABLE, args.plan)
    result, notice = call_operation(operation, surroundings, Session(), arguments)
    if notice:
        print(f"note: {notice}", file=sys.stderr)
    if args.json or operation.name == "export":
        print_json({"text": result} if isinstance(result, str) else result)
    else:
        print(for_people(operation.name, result), end="")
    return int(operation.name == "check_plan" and not result["ok"])
