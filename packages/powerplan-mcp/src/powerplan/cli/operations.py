"""Each operation as a subcommand."""

from __future__ import annotations

import argparse
import json
import re
from itertools import takewhile
from typing import Any

from planwork_core.commands import add_command
from planwork_core.console import print_json
from planwork_core.tools import Tool
from powerplan.cli.common import Commands, add_plan_option, print_result, say, surroundings_of
from powerplan.cli.printing import for_people, printable
from powerplan.cli.shown import indexes_kept
from powerplan.errors import CheckFailed
from powerplan.operations.dispatch import call_operation, plan_for
from powerplan.storage.session import Session

_NOTES = {
    "version": "A version, or a heading's title or its start",
    "index": "From 1 within --version",
    "indexes": "Several, from 1 within --version",
    "task": "Its id or its text",
    "checklist": "Tick its checklist too",
    "note": "A line to keep under the task",
    "tasks": "Several",
    "expect": "Refuse unless the task has this text",
    "force": "Override another agent's claim",
    "changes": 'Each as JSON: {"task": "id", "text": "new"}',
    "offset": "Rows to pass over",
    "limit": "Most rows",
    "agent": "Your id (default: PLANWORK_AGENT)",
}
_MOST_WAITING = 10
"""Rows of "Not ready" without --limit. A real plan has hundreds."""

_BARE = {
    "set_iteration_goal": ["version", "goal"],
    "share": ["remote"],
    "add_task": ["version", "text"],
    "add_tasks": ["version", "tasks"],
    "get_iteration": ["version"],
    "find_task": ["text"],
}


def add_operation(commands: Commands, tool: Tool) -> None:
    tool = tool._replace(shared=tuple(each for each in tool.shared if each.name != "plan_path"))
    parser = add_command(commands, tool, _run, bare=_bare(tool), notes=_NOTES, readers={"changes": _change})
    add_plan_option(parser)
    if tool.name == "check_plan":
        parser.add_argument("--all", action="store_true", help="Every plan that `powerplan plans` lists")


def _bare(tool: Tool) -> list[str]:
    """The required parameters, and any that say what the call is about."""
    if tool.name in _BARE:
        return _BARE[tool.name]
    parameters = tool.parameters
    if parameters and parameters[0].name == "version" and parameters[0].default is None:
        return ["version"]
    leading = takewhile(lambda each: each.is_required or each.name in ("task", "text"), parameters)
    return [each.name for each in leading]


def _change(text: str) -> object:
    from powerplan.operations.tasks import TaskChange

    change = TaskChange(**json.loads(text))
    if not all(isinstance(each, str) for each in (change.text, change.task or "", change.expect or "")):
        raise ValueError(text)
    return change if change.index is None else change._replace(index=int(change.index))


def _run(tool: Tool, arguments: dict[str, Any], args: argparse.Namespace) -> int:
    if tool.name == "check_plan" and args.all:
        from powerplan.cli.plans import check_all

        return check_all(args)
    if tool.takes("text") and "index" in arguments and "task" not in args and "text" not in arguments:
        # The index names the task, so a bare word is the text.
        arguments["text"] = arguments.pop("task", None)
    is_one_word = tool.name == "add_task" and "text" not in arguments and "version" not in args
    if is_one_word and not re.fullmatch(r"v?[0-9.]*", arguments.get("version", "")):
        arguments["text"] = arguments.pop("version")  # It goes under the parent, or in the current iteration.
    file, notice = plan_for(tool, surroundings_of(args), Session(), arguments)
    try:
        with indexes_kept(file):
            result, notice = call_operation(tool, file, notice, arguments)
    except CheckFailed as failure:
        say(str(failure.details["output"]))
        raise
    if notice:
        say(f"note: {notice}")
    if args.json or tool.name == "export":
        print_json({"text": result} if isinstance(result, str) else result)
    elif isinstance(result, str):
        print(printable(result), end="")
    else:
        if tool.name == "next_task" and not arguments.keys() & {"limit", "budget"}:
            del result["waiting"][_MOST_WAITING:]
        print_result(args, result, for_people(tool.name, result))
    return int(tool.name == "check_plan" and not result["ok"])
