"""The operations that the server and the command line offer."""

from collections.abc import Callable
from typing import Any

from planwork_core.tools import Parameter, Tool
from powerplan.operations import (
    claims,
    create_plan,
    export,
    history,
    iterations,
    move,
    next_task,
    read,
    tasks,
)

_SHARED = (Parameter("agent", str | None, None), Parameter("plan_path", str | None, None))


def _reads(function: Callable[..., Any], *, paged: bool = True) -> Tool:
    return Tool(function, read_only=True, paged=paged, shared=_SHARED)


def _writes(function: Callable[..., Any], *, destructive: bool = False) -> Tool:
    return Tool(function, destructive=destructive, shared=_SHARED)


OPERATIONS = (
    _reads(read.show_miniplan),
    _reads(read.show_current_iteration),
    _reads(read.show_plan, paged=False),
    _reads(read.get_current_iteration),
    _reads(read.get_iteration),
    _reads(read.list_iterations),
    _reads(read.find_task),
    _reads(read.get_backlog),
    _reads(read.check_plan),
    _reads(next_task.next_task),
    _writes(claims.claim_task),
    _writes(claims.release_task),
    _writes(tasks.add_task),
    _writes(tasks.add_tasks),
    _writes(tasks.complete_task),
    _writes(tasks.reopen_task),
    _writes(tasks.update_task, destructive=True),
    _writes(tasks.remove_task, destructive=True),
    _writes(move.move_task),
    _writes(move.defer_task),
    _writes(move.add_to_backlog),
    _writes(create_plan.create_plan, destructive=True),
    _writes(iterations.create_major),
    _writes(iterations.create_iteration),
    _writes(iterations.set_iteration_goal, destructive=True),
    _writes(iterations.start_iteration),
    _writes(iterations.close_iteration),
    _writes(iterations.append_prose),
    _writes(history.undo, destructive=True),
    _reads(history.log),
    _reads(export.export),
)

FOR_WORKERS = (
    "show_miniplan",
    "find_task",
    "next_task",
    "claim_task",
    "release_task",
    "add_task",
    "complete_task",
)
"""What `--tools worker` keeps."""
