"""`powerplan draft`. Only its parser loads until it is run."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.agent_options import add_agent_options, agent_from, seconds
from powerplan.cli.plan_option import add_plan_option
from powerplan.cli.printing import printable
from powerplan.errors import NotDrafted
from powerplan.storage.locate import locate, locate_for_additions
from powerplan.storage.places import PLAN_VARIABLE
from powerplan.storage.plan_file import PlanFile

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction
    from collections.abc import Iterator

    from powerplan.drafting.drafter import Drafted
    from powerplan.drafting.rounds import Rounds


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    summary = "have an agent write the plan from a goal or a document, or loosen its order"
    parser = subparsers.add_parser("draft", help=summary, description=summary)
    add = parser.add_argument
    add("goal", nargs="*", help="what is to be built")
    add("--from", dest="source", metavar="FILE", help="a document of any shape that describes the work")
    add("--loosen", action="store_true", help="only add markers, so that more tasks can go at once")
    add_agent_options(parser)
    add("--timeout", type=seconds, default=1800, help="for each start of the agent (default: 30m)")
    add("--json", action="store_true", help="print the whole result as JSON")
    add_plan_option(parser)
    parser.set_defaults(run=_draft)


def _draft(args: Namespace) -> None:
    import signal
    from threading import Event

    from powerplan.drafting.drafter import draft

    surroundings = Surroundings.of_process(PLAN_VARIABLE, args.plan)
    found = (locate if args.loosen else locate_for_additions)(surroundings)
    if found.notice:
        _say(f"note: {found.notice}")
    cancelled = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: cancelled.set())
    try:
        drafted = draft(
            PlanFile(found.path, surroundings.agent or None),
            agent_from(args),
            " ".join(args.goal),
            source=args.source,
            loosen=args.loosen,
            seconds=args.timeout,
            say=_say,
            cancelled=cancelled,
        )
    except NotDrafted as refusal:
        _say(str(refusal.details.get("output", "")))
        raise
    if args.json:
        print_json(drafted)
    else:
        print(printable("\n".join(_lines(drafted))))


def _say(text: str) -> None:
    if text:
        print(printable(text), file=sys.stderr)


def _lines(drafted: Drafted) -> Iterator[str]:
    from powerplan.progress.wording import money

    yield drafted["diff"] or "The agent changed nothing."
    if drafted["last_words"]:
        yield f"The agent says: {drafted['last_words']}"
    yield f"Before: {_rounds(drafted['before'])}"
    yield f"After: {_rounds(drafted['after'])}"
    if drafted["tokens"]:
        yield " ".join(filter(None, (f"Used: {drafted['tokens']:,} tokens", money(drafted["cost_usd"]))))
    if drafted["diff"]:
        yield f"{drafted['path']} is not committed. Read it; powerplan undo takes the draft back."
        yield "Next: powerplan run, with --start-red if the project has no check that passes yet."


def _rounds(rounds: Rounds) -> str:
    if not rounds["tasks"]:
        return "no open task"
    return "{tasks} open task(s) in {rounds} round(s), up to {widest} at once".format_map(rounds)
