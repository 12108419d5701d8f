"""`powerplan install-merge-driver` and its undoing."""

from argparse import Namespace
from pathlib import Path

from planwork_core.setup.launching import python_command
from powerplan.cli.common import Commands, new_command, print_result, surroundings_of
from powerplan.install.merge_driver import DriverSetup, install_driver, uninstall_driver
from powerplan.install.product import PRODUCT
from powerplan.storage.files import real_path
from powerplan.storage.places import PLAN_NAME


def add_commands(commands: Commands) -> None:
    summary = "have git merge plans task by task, in all worktrees of this repository"
    new_command(commands, "install-merge-driver", summary, _install)
    new_command(commands, "uninstall-merge-driver", "have git merge plans line by line again", _uninstall)


def _install(args: Namespace) -> None:
    plan = _plan_path(args)
    setup = install_driver(plan, python_command(PRODUCT))
    now = "now" if setup["changed"] else "already"
    message = f"git {now} merges {plan.name} task by task, and the plans in the usual places."
    _print(args, setup, f"{message} Run this once in each clone.")


def _uninstall(args: Namespace) -> None:
    setup = uninstall_driver(_plan_path(args).parent)
    _print(args, setup, "git merges plans line by line again." if setup["changed"] else "It was not set up.")


def _plan_path(args: Namespace) -> Path:
    """The plan need not exist yet."""
    surroundings = surroundings_of(args)
    return Path(real_path(surroundings.named(None) or surroundings.cwd / PLAN_NAME))


def _print(args: Namespace, setup: DriverSetup, message: str) -> None:
    changes = [f"Changed {setup['config']} and {setup['attributes']}."] if setup["changed"] else []
    print_result(args, {"success": True, **setup}, [message, *changes])
