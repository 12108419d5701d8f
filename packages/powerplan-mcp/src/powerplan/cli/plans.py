"""`powerplan plans` and `powerplan check-plan --all`."""

from argparse import Namespace
from pathlib import Path

from powerplan.cli.common import Commands, new_command, print_result, surroundings_of
from powerplan.cli.printing import for_people
from powerplan.operations.plans import check_plans, list_plans


def add_commands(commands: Commands) -> None:
    new_command(commands, "plans", "list every plan of this project, with its progress", _list)


def check_all(args: Namespace) -> int:
    result = check_plans(*_places(args))
    print_result(args, result, for_people("check_plans", result))
    return int(not result["ok"])


def _list(args: Namespace) -> None:
    result = list_plans(*_places(args))
    print_result(args, result, for_people("list_plans", result))


def _places(args: Namespace) -> tuple[Path, list[Path]]:
    """The project's folder, and the plan that is named, which counts whatever it is called."""
    surroundings = surroundings_of(args)
    named = surroundings.named(None)
    return surroundings.cwd, [named] if named else []
