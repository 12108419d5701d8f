"""`powerplan run`, `diff` and `approve`. Only their parsers load until one is run."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentTypeError
from pathlib import Path
from typing import TYPE_CHECKING, Any

from planwork_core.console import print_json
from planwork_core.wording import clipped
from powerplan.cli.agent_options import add_agent_options, agent_from, seconds
from powerplan.cli.common import add_plan_option, plan_file
from powerplan.cli.printing import printable
from powerplan.markdown.marker_values import amount

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction

    from powerplan.runner.options import RunOptions

_MOST_AGENTS = 64
_MOST_CHECKS = 16
_PROPOSED_COMMAND = r"\bpowerplan (?=(?:approve|diff|logs|add-note|reopen-task) )"


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    summary = "have a team of agents work through the plan: each task checked, then merged"
    parser = subparsers.add_parser("run", help=summary, description=summary)
    add_agent_options(parser)
    _add_run_options(parser)
    add_plan_option(parser)
    parser.set_defaults(run=_run)
    for name, summary, command in (
        ("diff", "show the work on a task that has not landed", _diff),
        ("approve", "let in the work on a task that is held", _approve),
    ):
        parser = subparsers.add_parser(name, help=summary, description=summary)
        parser.add_argument("task")
        add_plan_option(parser)
        parser.set_defaults(run=command)


def _add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--agents", type=_count, default=1, metavar="N", help="how many work at once (default: 1)")
    checking = parser.add_mutually_exclusive_group()
    checking.add_argument(
        "--check",
        type=_command,
        metavar="COMMAND",
        help="what work must pass (default: git config powerplan.check)",
    )
    checking.add_argument("--no-check", action="store_const", const="", dest="check", help="land without one")
    add("--setup", metavar="COMMAND", help="installs a workspace's dependencies (default: by lock file)")
    add(
        "--start-red", action="store_true", help="for a new project: gather work until the check first passes"
    )
    add("--checks", type=_count, default=1, metavar="N", help="how many checks may run at once (default: 1)")
    add(
        "--ahead",
        type=_whole,
        default=4,
        metavar="N",
        help="the unchecked tasks that one may stand on (default: 4)",
    )
    add("--attempts", type=_count, default=2, metavar="N", help="before a task has failed (default: 2)")
    add("--timeout", type=seconds, default=3600, metavar="TIME", help="for one session (default: 1h)")
    add("--review", action="store_true", help="have a fresh session review each task")
    add("--approve", action="store_true", help="hold each task until you approve it")
    add("--branch", metavar="NAME", help="land on this branch, and leave your checkout alone")
    add("--pr", action="store_true", help="push that branch, and keep a draft pull request for it")
    add("--max-tasks", type=_count, metavar="N", help="begin no more than these; a heading counts as one")
    add("--max-cost", type=_dollars, metavar="USD", help="start no session once so much is spent")
    add("--budget", help="the [cost:] that all attempts together may spend")
    add("--version", help="only this version or heading")
    add("--by", choices=("task", "phase"), default="task", help="what one attempt does (default: task)")
    add(
        "--any-order",
        action="store_true",
        help="the tasks of a list that says nothing of order may go at once",
    )
    add("--dry-run", action="store_true", help="say what it would do, and change nothing")
    add("--json", action="store_true", help="print the summary as JSON")


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is no whole number")
    return int(text)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is no whole number above 0")
    return int(text)


def _dollars(text: str) -> float:
    if not (dollars := amount(text.removeprefix("$"))):
        raise ArgumentTypeError(f"{text!r} is no amount above 0: pass dollars, such as 12.50")
    return dollars


def _command(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("it is empty; to land without a check, pass --no-check")
    return text


def _run(args: Namespace) -> int:
    from dataclasses import fields

    from powerplan.operations import text_arguments
    from powerplan.runner.options import RunOptions

    given: dict[str, Any] = vars(args) | {
        "agents": min(args.agents, _MOST_AGENTS),
        "checks": min(args.checks, _MOST_CHECKS),
        "budget": None if args.budget is None else text_arguments.budget(args.budget),
        "by_phase": args.by == "phase",
    }
    options = RunOptions(**{each.name: given[each.name] for each in fields(RunOptions)})
    return (_dry_run if args.dry_run else _real_run)(args, options)


def _dry_run(args: Namespace, options: RunOptions) -> int:
    from powerplan.runner.entry import dry_run

    if args.words or args.preset:
        agent_from(args)
    foreseen = dry_run(plan_file(args), options)
    if args.json:
        print_json(foreseen)
        return 0
    lines = [*foreseen["notices"]]
    lines.append(
        f"{len(foreseen['landings'])} landing(s) on {foreseen['trunk']}, by {options.agents} agent(s):"
    )
    for landing in foreseen["landings"]:
        name = " to ".join(dict.fromkeys((landing["tasks"][0], landing["tasks"][-1])))
        lines.append(f"  {name}  {clipped(landing['title'], 90)}")
        if landing["reason"]:
            lines.append(f"    together: {landing['reason']}")
    print(printable("\n".join(lines)))
    return 0


def _real_run(args: Namespace, options: RunOptions) -> int:
    import shlex
    import signal
    from contextlib import closing
    from threading import Event

    from powerplan.progress.terminal import Terminal
    from powerplan.runner.entry import run
    from powerplan.runner.summary import summary_lines

    agent, plan, cancelled = agent_from(args), plan_file(args), Event()
    signals: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        signals.append(number)
        cancelled.set()

    def shown(text: str) -> str:
        """Without the plan's name, a command that it proposes would go to another plan."""
        naming = f"powerplan --plan {shlex.quote(args.plan)} " if args.plan else "powerplan "
        return printable(re.sub(_PROPOSED_COMMAND, lambda found: naming, text))

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As by nohup.
        signal.signal(signal.SIGHUP, interrupt)
    with closing(Terminal(sys.stderr if args.json else sys.stdout, shown)) as terminal:
        summary = run(
            plan, agent, options, watcher=terminal.show, meanwhile=terminal.refresh, cancelled=cancelled
        )
    if args.json:
        print_json(summary)
    else:
        print(shown("\n".join(summary_lines(summary))))
    return 128 + signals[0] if signals else int(not summary["success"])


def _diff(args: Namespace) -> None:
    from powerplan.runner.approval import diff

    patch = diff(plan_file(args), args.task)
    # In a terminal, what an agent wrote must not move the cursor and hide a line.
    sys.stdout.buffer.write(
        printable(patch.decode(errors="replace")).encode() if sys.stdout.isatty() else patch
    )


def _approve(args: Namespace) -> None:
    from powerplan.runner.approval import approve, refuse_agents

    refuse_agents(Path.cwd())
    print(approve(plan_file(args), args.task))
