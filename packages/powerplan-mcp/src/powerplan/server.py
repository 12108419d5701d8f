"""The MCP front: each operation as a tool."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from planwork_core.discovery import Surroundings
from planwork_core.serving import serve
from planwork_core.tools import Tool
from powerplan import __version__
from powerplan.operations.catalog import OPERATIONS, Operation
from powerplan.operations.dispatch import call_operation
from powerplan.storage.session import Session

INSTRUCTIONS = (
    "PLAN.md is this project's record of work. Begin with show_miniplan. Add a task before you do it and "
    "complete it afterwards, through these tools: other agents may be editing too. In a team, call "
    "claim_task, do the work, then complete_task, or release_task with a note of what you tried.\n"
    "Every tool takes plan_path (a file or folder; default: the nearest PLAN.md; pass it when you work in "
    "another worktree) and agent (your id: pass the same one each time; it marks your changes and keeps "
    "your claims). task takes an id, the text, or whole words of it; ids never shift, indexes (from 1) do. "
    "expect refuses unless the task has that text. force on a task overrides another agent's claim."
)

_SHARED = [
    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=str | None)
    for name in ("agent", "plan_path")
]
_DEFAULTS: dict[str, dict[str, object]] = {"next_task": {"limit": 30}}
"""Where a model should get less than a program does."""
_MOST_REPEATED_CHARACTERS = 2500


def tools(surroundings: Surroundings, *, worker: bool = False) -> list[Tool]:
    session = Session()
    return [
        Tool(_tool_function(each, surroundings, session), each.read_only, each.destructive, paged=each.paged)
        for each in OPERATIONS
        if each.worker or not worker
    ]


def run_server(surroundings: Surroundings, *, worker: bool = False) -> None:
    serve("powerplan", __version__, INSTRUCTIONS, tools(surroundings, worker=worker))


def _tool_function(
    operation: Operation, surroundings: Surroundings, session: Session
) -> Callable[..., object]:
    defaults = _DEFAULTS.get(operation.name, {})

    def function(**arguments: Any) -> object:
        arguments |= {name: value for name, value in defaults.items() if arguments[name] is None}
        result, notice = call_operation(operation, surroundings, session, arguments)
        if operation.name == "get_backlog":
            _drop_repeated_items(result)
        return f"Note: {notice}\n{result}" if notice and isinstance(result, str) else result

    parameters = [*list(inspect.signature(operation.function).parameters.values())[1:], *_SHARED]
    function.__name__, function.__doc__ = operation.name, operation.function.__doc__
    function.__annotations__ = {each.name: each.annotation for each in parameters if each.name != "call"}
    function.__dict__["__signature__"] = inspect.Signature(parameters)
    return function


def _drop_repeated_items(backlog: dict[str, Any]) -> None:
    """Each section repeats its items in a list that paging cannot reach, so a long backlog gives counts."""
    if sum(map(len, backlog["items"])) > _MOST_REPEATED_CHARACTERS:
        backlog["sections"] = [
            {"title": each["title"], "count": len(each["items"])} for each in backlog["sections"]
        ]
