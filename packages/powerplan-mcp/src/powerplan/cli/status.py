"""`powerplan status` and `powerplan logs`."""

import time
from argparse import Namespace

from powerplan.cli.common import Commands, new_command, plan_file, print_result
from powerplan.cli.printing import printable
from powerplan.errors import NotFound
from powerplan.plan.lookup import find_task
from powerplan.progress.status import run_status, status_lines
from powerplan.progress.transcripts import logs_of, transcript
from powerplan.progress.watching import RunWatcher


def add_commands(commands: Commands) -> None:
    new_command(commands, "status", "show what the run is doing, or how the last one ended", _status)
    summary = "print what a task's agents and checks have written"
    parser = new_command(commands, "logs", summary, _logs, json=False)
    parser.add_argument("task", help="its id, or words of it")
    parser.add_argument("--follow", "-f", action="store_true", help="go on until the run is done with it")


def _status(args: Namespace) -> None:
    folder, now = plan_file(args).state(), time.time()
    if state := RunWatcher().look(folder):
        print_result(args, {"success": True, **run_status(state, now)}, status_lines(state, now))
    else:
        message = f"No run has been started here for {folder.inside}. powerplan run starts one."
        print_result(args, {"success": True, "state": "none"}, [message])


def _logs(args: Namespace) -> None:
    file, task = plan_file(args), args.task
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
