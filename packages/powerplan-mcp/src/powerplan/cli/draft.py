"""`powerplan draft`."""

import signal
from argparse import Namespace
from collections.abc import Iterator
from threading import Event

from powerplan.cli.agent_options import add_agent_options, agent_from, seconds
from powerplan.cli.common import Commands, new_command, plan_file, print_result, say, surroundings_of
from powerplan.drafting.drafter import Drafted, draft
from powerplan.drafting.rounds import Rounds
from powerplan.errors import NotDrafted
from powerplan.progress.wording import money
from powerplan.storage.locate import locate, locate_for_additions


def add_commands(commands: Commands) -> None:
    summary = "have an agent write the plan from a goal or a document, or loosen its order"
    parser = new_command(commands, "draft", summary, _draft)
    add = parser.add_argument
    add("goal", nargs="*", help="what is to be built")
    add("--from", dest="source", metavar="FILE", help="a document of any shape that describes the work")
    add("--loosen", action="store_true", help="only add markers, so that more tasks can go at once")
    add_agent_options(parser)
    add("--timeout", type=seconds, default=1800, help="for each start of the agent (default: 30m)")


def _draft(args: Namespace) -> None:
    file = plan_file(
        args, locate if args.loosen else locate_for_additions, surroundings_of(args).agent or None
    )
    cancelled = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: cancelled.set())
    try:
        drafted = draft(
            file,
            agent_from(args),
            " ".join(args.goal),
            source=args.source,
            loosen=args.loosen,
            seconds=args.timeout,
            say=say,
            cancelled=cancelled,
        )
    except NotDrafted as refusal:
        say(str(refusal.details.get("output", "")))
        raise
    print_result(args, drafted, _lines(drafted))


def _lines(drafted: Drafted) -> Iterator[str]:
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
