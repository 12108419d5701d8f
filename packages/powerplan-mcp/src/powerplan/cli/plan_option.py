"""The option that every command on a plan has."""

import argparse


def add_plan_option(parser: argparse.ArgumentParser) -> None:
    """`--plan` after a command as well as before it. Either way it is `args.plan`."""
    parser.add_argument(
        "--plan", "--plan-path", default=argparse.SUPPRESS, help="The plan file or its folder"
    )
