"""The commands: what each takes, and which operation answers it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import taskman
from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from taskman import views
from taskman.dispatch import Answer, Request
from taskman.paths import PROJECT_VARIABLE

Argument = tuple[tuple[str, ...], dict[str, Any]]


def _argument(*names: str, **settings: Any) -> Argument:
    return names, settings


class Command(NamedTuple):
    summary: str
    answer: Callable[[Request, SimpleNamespace], Answer]
    arguments: Sequence[Argument] = ()


PATH = _argument("--path", metavar="FOLDER", help=f"the project or worktree (or set {PROJECT_VARIABLE})")
COMMON = (
    PATH,
    _argument("--agent", metavar="ID", help="who is working (or set PLANWORK_AGENT)"),
    _argument("--json", action="store_true", help="print the result as JSON"),
)
_REASON = _argument("reason", help="what changed, and why")
_FILE = _argument("file", help="a name inside .agent-files")
_RANGE = (
    _FILE,
    _argument("start", help="an id or a jj revset; root() is the beginning"),
    _argument("end", nargs="?", default="@", help="the same (default: @, the files now)"),
)


def _search(request: Request, args: SimpleNamespace) -> Answer:
    file = args.file_option or args.file
    limit = args.limit if args.limit_option is None else args.limit_option
    return request.run(taskman.history_search, views.found, args.pattern, file, limit)


COMMANDS = {
    "init": Command(
        "make the agent files in this folder, or join or take over existing ones",
        lambda request, args: request.init(args.origin),
        [_argument("--origin", metavar="URL", help="share through this git remote")],
    ),
    "resume": Command("pull, and sum up the state of the work", lambda request, args: request.resume()),
    "describe": Command(
        "record the files under a reason, in this clone",
        lambda request, args: request.run(taskman.describe, views.checkpoint, args.reason),
        [_REASON],
    ),
    "sync": Command(
        "record the files, merge others' work in, and push",
        lambda request, args: request.run(taskman.sync, views.synced, args.reason, args.stale),
        [
            _REASON,
            _argument(
                "--stale",
                choices=("keep", "meant"),
                help="if your files undo what a pull brought: keep others' changes, or say it is meant",
            ),
        ],
    ),
    "snapshot": Command(
        "keep the present version of every file, unnamed",
        lambda request, args: request.run(taskman.snapshot, views.snapshot),
    ),
    "restore": Command(
        "put a file back as it was at a revision",
        lambda request, args: request.run(taskman.restore, views.restored, args.file, args.rev),
        [_FILE, _argument("rev", help="an id or a jj revset; ID- is the revision before ID")],
    ),
    "history-diffs": Command(
        "show what each revision in a range did to a file",
        lambda request, args: request.run(
            taskman.history_diffs, views.diffs, args.file, args.start, args.end
        ),
        _RANGE,
    ),
    "history-batch": Command(
        "show each version of a file in a range",
        lambda request, args: request.run(
            taskman.history_batch, views.contents, args.file, args.start, args.end
        ),
        _RANGE,
    ),
    "history-search": Command(
        "find text in every version, also deleted text",
        _search,
        [
            _argument("pattern", help="text in any case, or exact:LINE, glob:LINE or regex:PATTERN"),
            _argument("file", nargs="?", help="only this file or folder"),
            _argument("limit", nargs="?", type=int, default=20, help="the most hits (default: 20)"),
            _argument("--file", dest="file_option", metavar="FILE", help="the same as file"),
            _argument("--limit", dest="limit_option", type=int, metavar="N", help="the same as limit"),
        ],
    ),
    "wt": Command(
        "make worktrees/NAME with its own clone; without a name, equip this worktree",
        lambda request, args: request.worktree(args.name),
        [
            _argument("name", nargs="?", help="also the branch, which is made if need be"),
            _argument("--new", action="store_true", help="accepted; a missing branch is always made"),
        ],
    ),
    "wt-list": Command(
        "list the worktrees, and whether their agent files are synced",
        lambda request, args: request.run(taskman.list_worktrees, views.worktrees),
    ),
    "wt-rm": Command(
        "sync a worktree's agent files, then remove it",
        lambda request, args: request.run(taskman.remove_worktree, views.removed, args.name, args.force),
        [
            _argument("name"),
            _argument("-f", "--force", action="store_true", help="drop uncommitted code, never agent files"),
        ],
    ),
    "wt-prune": Command(
        "forget worktrees whose folders have gone",
        lambda request, args: request.run(taskman.prune_worktrees, views.pruned),
    ),
}


def run(command: Command, args: SimpleNamespace) -> None:
    answer = command.answer(Request(Surroundings.of_process(PROJECT_VARIABLE), args.path, args.agent), args)
    if answer.notice:
        print(f"note: {answer.notice}", file=sys.stderr)
    if args.json:
        print_json(answer.as_json())
    else:
        print(answer.text())
