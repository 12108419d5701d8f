"""What the commands do alike: their usual options, finding the plan, and printing a result."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable, Iterable
from typing import TypeAlias

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.printing import printable
from powerplan.storage.locate import locate
from powerplan.storage.places import PLAN_VARIABLE, Located
from powerplan.storage.plan_file import PlanFile

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"


def new_command(
    commands: Commands, name: str, summary: str, run: Callable[[Namespace], int | None], *, json: bool = True
) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    add_plan_option(parser)
    if json:
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)
    return parser


def add_plan_option(parser: ArgumentParser) -> None:
    """`--plan` after a command as well as before it. Either way it is `args.plan`."""
    parser.add_argument("--plan", "--plan-path", default=SUPPRESS, help="The plan file or its folder")


def surroundings_of(args: Namespace) -> Surroundings:
    return Surroundings.of_process(PLAN_VARIABLE, args.plan)


def plan_file(
    args: Namespace, find: Callable[[Surroundings], Located] = locate, agent: str | None = None
) -> PlanFile:
    """The plan that the command is about. If the user may expect another, a note says why it is this one."""
    found = find(surroundings_of(args))
    if found.notice:
        say(f"note: {found.notice}")
    return PlanFile(found.path, agent)


def say(text: str) -> None:
    """Tell the user something that is no part of the result."""
    if text:
        print(printable(text), file=sys.stderr)


def print_result(args: Namespace, result: object, lines: Iterable[str]) -> None:
    if args.json:
        print_json(result)
    else:
        print(printable("\n".join(lines)))
