"""`powerplan run`. Only its parser loads until it is run."""

from __future__ import annotations

import sys
from argparse import ArgumentTypeError
from typing import TYPE_CHECKING

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.operations import add_plan_option
from powerplan.cli.printing import printable
from powerplan.markdown.marker_values import amount, hours
from powerplan.storage.locate import locate
from powerplan.storage.places import PLAN_VARIABLE
from powerplan.storage.plan_file import PlanFile

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction

    from powerplan.landing.trunk_branch import TrunkBranch
    from powerplan.landing.worktree import Worktree
    from powerplan.runner.options import Options

_MOST_AGENTS = 64


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    summary = "have a team of agents work through the plan: each task checked, then merged"
    parser = subparsers.add_parser("run", help=summary, description=summary)
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="-- COMMAND",
        help="an agent that reads its task on stdin, such as claude -p",
    )
    add("--agents", type=_count, default=1, metavar="N", help="how many work at once (default: 1)")
    add("--attempts", type=_count, default=2, metavar="N", help="before a task has failed (default: 2)")
    add(
        "--timeout",
        type=_seconds,
        default=3600,
        help="for one attempt: seconds, or such as 20m (default: 1h)",
    )
    add("--max-tasks", type=_count, metavar="N", help="begin no more than these; a heading counts as one")
    add("--budget", help="the [cost:] that all attempts together may spend")
    add("--version", help="only this version or heading")
    add("--by", choices=("task", "phase"), default="task", help="what one attempt does (default: task)")
    add("--no-check", action="store_true", help="land without git config powerplan.check")
    add("--dry-run", action="store_true", help="list the landings, and change nothing")
    add("--json", action="store_true", help="print the summary as JSON")
    add_plan_option(parser)
    parser.set_defaults(run=_run)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is no whole number above 0")
    return int(text)


def _seconds(text: str) -> float:
    seconds = amount(text.removesuffix("s")) or (hours(text) or 0) * 3600
    if not seconds:
        raise ArgumentTypeError(f"{text!r} is no time: pass seconds, or such as 20m")
    return seconds


def _run(args: Namespace) -> int:
    from powerplan.operations import text_arguments
    from powerplan.runner.options import Options
    from powerplan.runner.start import found_command, open_home

    options = Options(
        command=[] if args.dry_run and not args.words else found_command(args.words),
        agents=min(args.agents, _MOST_AGENTS),
        attempts=args.attempts,
        timeout=args.timeout,
        max_tasks=args.max_tasks,
        budget=None if args.budget is None else text_arguments.budget(args.budget),
        version=args.version,
        by_phase=args.by == "phase",
        no_check=args.no_check or args.dry_run,
    )
    found = locate(Surroundings.of_process(PLAN_VARIABLE, args.plan))
    if found.notice:
        print(f"note: {found.notice}", file=sys.stderr)
    home, trunk = open_home(PlanFile(found.path), options)
    return (_dry_run if args.dry_run else _real_run)(home, trunk, options, args.json)


def _dry_run(home: Worktree, trunk: TrunkBranch, options: Options, as_json: bool) -> int:
    from powerplan.runner.choosing import Chooser
    from powerplan.runner.wording import clipped

    units = Chooser(options).foresee(home.file)
    if as_json:
        rows = [{"title": unit.title, "tasks": [task.id for task in unit.tasks]} for unit in units]
        print_json({"success": True, "trunk": trunk.name, "landings": rows})
    else:
        print(f"{len(units)} landing(s) on {trunk.name}, by {options.agents} agent(s):")
        for unit in units:
            print(printable(f"  {unit.name}  {clipped(unit.title, 90)}"))
    return 0


def _real_run(home: Worktree, trunk: TrunkBranch, options: Options, as_json: bool) -> int:
    import signal

    from powerplan.runner.start import notices, only_run
    from powerplan.runner.summary import summary_lines, summary_of
    from powerplan.runner.team import Team
    from powerplan.runner.view import View
    from powerplan.team.readiness import Readiness

    view = View(sys.stderr if as_json else sys.stdout, printable)
    team = Team(home, trunk, options, view)
    signals: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        signals.append(number)
        team.halt("Interrupted. The same command goes on from here.")

    with only_run(home):
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, interrupt)
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As by nohup.
            signal.signal(signal.SIGHUP, interrupt)
        for notice in notices(home, trunk):
            view.say(notice)
        team.work()
    readiness = Readiness.of(trunk.plan_file() or home.file)
    summary = summary_of(readiness, team.chooser.scope(readiness), trunk.name, team.landed, team.why_stopped)
    if as_json:
        print_json(summary)
    else:
        print(printable("\n".join(summary_lines(summary))))
    return 128 + signals[0] if signals else int(not summary["success"])
