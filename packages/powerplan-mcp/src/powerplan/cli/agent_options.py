"""The options that choose an agent, for `run` and `draft`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from powerplan.agents.agent import Agent, choose_agent
from powerplan.markdown.marker_values import amount, hours


def add_agent_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="-- COMMAND",
        help="any agent that reads its task on stdin; or, with --with, more flags for the client",
    )
    add("--with", dest="preset", metavar="CLIENT", help="claude, codex, gemini, opencode or copilot")
    add("--model", help="the client's model")
    add("--no-sandbox", action="store_true", help="let the client do whatever you can")
    add(
        "--idle",
        type=seconds,
        default=600,
        metavar="TIME",
        help="end a client that is silent for so long, with no tool running (default: 10m)",
    )


def agent_from(args: Namespace) -> Agent:
    return choose_agent(
        args.preset, args.words, model=args.model, sandbox=not args.no_sandbox, idle=args.idle
    )


def seconds(text: str) -> float:
    time = amount(text.removesuffix("s")) or (hours(text) or 0) * 3600
    if not time:
        raise ArgumentTypeError(f"{text!r} is no time: pass seconds, or such as 20m")
    return time
