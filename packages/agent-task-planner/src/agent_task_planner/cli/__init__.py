"""The command line."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from agent_task_planner import __version__
from planwork_core.console import run_command
from planwork_core.setup.cli import add_commands

INFEASIBLE = 3


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    return run_command(lambda: args.run(args), as_json=args.json)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-task-planner",
        description="The provably best tasks within a budget, and the best next action as things fail.",
        epilog='A request: {"budget": 10, "tasks": [{"id": "a", "utility": 5, "cost": 4}, ...], '
        '"conflicts": [["a", "b"]], "prerequisites": [{"task": "c", "requires": "a"}]}',
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, run, summary, fields in (
        ("plan", _plan, "select the best tasks within a budget", "budget"),
        ("next", _next, "choose the task to attempt now", "remaining_budget, succeeded, failed, cancelled"),
        ("check", _check, f"check a plan; exits with {INFEASIBLE} if it is not feasible", "budget, selected"),
    ):
        command = subparsers.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        command.add_argument(
            "file", metavar="FILE", help=f"JSON with tasks, conflicts, prerequisites, {fields}; - for stdin"
        )
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        if run is not _check:
            command.add_argument("--explain", action="store_true", help="say why each task is left out")
            command.add_argument("--time-limit", type=float, metavar="SECONDS", help="default: 10")
    subparsers.add_parser("stdio", help="serve the same over MCP").set_defaults(run=_serve, json=False)
    add_commands(subparsers, "agent_task_planner.install.product", hooks=False)
    return parser


# The commands import the library themselves, so that --help and the set-up commands do not wait for pydantic.
def _plan(args: argparse.Namespace) -> None:
    from agent_task_planner import planner
    from agent_task_planner.cli import views

    request = planner.PlanRequest.model_validate(_solve_request(args))
    result = planner.select_tasks(request, progress=_show_progress)
    print(result.model_dump_json() if args.json else views.plan_view(request, result))


def _next(args: argparse.Namespace) -> None:
    from agent_task_planner import planner
    from agent_task_planner.cli import views

    request = planner.NextActionRequest.model_validate(_solve_request(args))
    result = planner.plan_next_action(request, progress=_show_progress)
    print(result.model_dump_json() if args.json else views.next_action_view(request, result))


def _check(args: argparse.Namespace) -> int:
    from agent_task_planner import planner
    from agent_task_planner.cli import views
    from agent_task_planner.cli.request_file import read_request

    result = planner.check_plan(planner.CheckRequest.model_validate(read_request(args.file)))
    print(result.model_dump_json() if args.json else views.check_view(result))
    return 0 if result.feasible else INFEASIBLE


def _serve(args: argparse.Namespace) -> None:
    from agent_task_planner import server

    server.main()


def _solve_request(args: argparse.Namespace) -> dict[str, Any]:
    from agent_task_planner.cli.request_file import read_request

    sent = read_request(args.file)
    if args.explain:
        sent["explain"] = True
    if args.time_limit is not None:
        sent["time_limit_seconds"] = args.time_limit
    return sent


def _show_progress(spent: float, limit: float | None, status: str | None) -> None:
    print(f"[{spent:.1f} of {limit:g} s] {status}", file=sys.stderr, flush=True)
