"""`powerplan plans` and `powerplan check-plan --all`. Only the parser loads until one is run."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.plan_option import add_plan_option
from powerplan.cli.printing import for_people
from powerplan.storage.places import PLAN_VARIABLE

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    summary = "list every plan of this project, with its progress"
    parser = subparsers.add_parser("plans", help=summary, description=summary)
    add_plan_option(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=_list)


def check_all(args: Namespace) -> int:
    from powerplan.operations.plans import check_plans

    result = check_plans(*_places(args))
    _print(args, "check_plans", result)
    return int(not result["ok"])


def _list(args: Namespace) -> None:
    from powerplan.operations.plans import list_plans

    _print(args, "list_plans", list_plans(*_places(args)))


def _places(args: Namespace) -> tuple[Path, list[Path]]:
    """A plan that is named counts too, whatever it is called."""
    surroundings = Surroundings.of_process(PLAN_VARIABLE, args.plan)
    named = surroundings.named(getattr(args, "plan_path", None))
    return surroundings.cwd, [named] if named else []


def _print(args: Namespace, operation: str, result: object) -> None:
    if args.json:
        print_json(result)
    else:
        print(for_people(operation, result), end="")
