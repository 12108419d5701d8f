"""`powerplan status` and `powerplan logs`. Only their parsers load until one is run."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.plan_option import add_plan_option
from powerplan.cli.printing import printable
from powerplan.errors import NotFound
from powerplan.storage.locate import locate
from powerplan.storage.places import PLAN_VARIABLE
from powerplan.storage.plan_file import PlanFile

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    summary = "show what the run is doing, or how the last one ended"
    parser = subparsers.add_parser("status", help=summary, description=summary)
    add_plan_option(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=_status)

    summary = "print what a task's agents and checks have written"
    parser = subparsers.add_parser("logs", help=summary, description=summary)
    parser.add_argument("task", help="its id, or words of it")
    parser.add_argument("--follow", "-f", action="store_true", help="go on until the run is done with it")
    add_plan_option(parser)
    parser.set_defaults(run=_logs)


def _status(args: Namespace) -> None:
    from powerplan.progress.status import run_status, status_lines
    from powerplan.progress.watching import RunWatcher

    file, now = _plan_file(args), time.time()
    state = RunWatcher().look(file.state())
    if args.json:
        print_json({"success": True, **(run_status(state, now) if state else {"state": "none"})})
    elif state:
        print(printable("\n".join(status_lines(state, now))))
    else:
        print(f"No run has been started here for {file.state().inside}. powerplan run starts one.")


def _logs(args: Namespace) -> None:
    from powerplan.plan.lookup import find_task
    from powerplan.progress.transcripts import logs_of, transcript

    file, task = _plan_file(args), args.task
    # By its id, a task's logs can be read after it has left the plan.
    if not logs_of(file.state(), task):
        task = find_task(file.read(), task).id
    is_empty = True
    for text in transcript(file.state(), task, follow=args.follow):
        print(printable(text), end="", flush=True)
        is_empty = False
    if is_empty:
        raise NotFound(
            f"This clone has no log of {task}.", "A run or a landing writes them. See powerplan status."
        )


def _plan_file(args: Namespace) -> PlanFile:
    return PlanFile(locate(Surroundings.of_process(PLAN_VARIABLE, args.plan)).path)
