"""`powerplan install-merge-driver` and its undoing. Only the parsers load until one is run."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.plan_option import add_plan_option
from powerplan.storage.places import PLAN_NAME, PLAN_VARIABLE
from powerplan.storage.plan_file import PlanFile

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction

    from powerplan.install.merge_driver import DriverSetup


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    for verb, run, summary in (
        ("install", _install, "have git merge plans task by task, in all worktrees of this repository"),
        ("uninstall", _uninstall, "have git merge plans line by line again"),
    ):
        parser = subparsers.add_parser(f"{verb}-merge-driver", help=summary, description=summary)
        add_plan_option(parser)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        parser.set_defaults(run=run)


def _install(args: Namespace) -> None:
    from planwork_core.setup.launching import python_command
    from powerplan.install.merge_driver import install_driver
    from powerplan.install.product import PRODUCT

    plan = _plan_path(args)
    setup = install_driver(plan, python_command(PRODUCT))
    now = "now" if setup["changed"] else "already"
    _print(
        args,
        setup,
        f"git {now} merges {plan.name} task by task, and the plans in the usual places. "
        "Run this once in each clone.",
    )


def _uninstall(args: Namespace) -> None:
    from powerplan.install.merge_driver import uninstall_driver

    setup = uninstall_driver(_plan_path(args).parent)
    _print(args, setup, "git merges plans line by line again." if setup["changed"] else "It was not set up.")


def _plan_path(args: Namespace) -> Path:
    """The plan need not exist yet."""
    surroundings = Surroundings.of_process(PLAN_VARIABLE, args.plan)
    return PlanFile(surroundings.named(None) or surroundings.cwd / PLAN_NAME).path


def _print(args: Namespace, setup: DriverSetup, message: str) -> None:
    if args.json:
        print_json({"success": True, **setup})
    else:
        print(message)
        if setup["changed"]:
            print(f"Changed {setup['config']} and {setup['attributes']}.")
