"""The operations that the server and the command line offer."""

from collections.abc import Callable
from typing import Any, NamedTuple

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


class Operation(NamedTuple):
    function: Callable[..., Any]
    read_only: bool = False
    destructive: bool = False
    worker: bool = False
    """Whether `--tools worker` keeps it."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def paged(self) -> bool:
        """Whether its result can be long, and it can be called again for the rest."""
        return self.read_only and self.function is not read.show_plan


OPERATIONS = (
    Operation(read.show_miniplan, read_only=True, worker=True),
    Operation(read.show_current_iteration, read_only=True),
    Operation(read.show_plan, read_only=True),
    Operation(read.get_current_iteration, read_only=True),
    Operation(read.get_iteration, read_only=True),
    Operation(read.list_iterations, read_only=True),
    Operation(read.find_task, read_only=True, worker=True),
    Operation(read.get_backlog, read_only=True),
    Operation(read.check_plan, read_only=True),
    Operation(next_task.next_task, read_only=True, worker=True),
    Operation(claims.claim_task, worker=True),
    Operation(claims.release_task, worker=True),
    Operation(tasks.add_task, worker=True),
    Operation(tasks.add_tasks),
    Operation(tasks.complete_task, worker=True),
    Operation(tasks.reopen_task),
    Operation(tasks.update_task, destructive=True),
    Operation(tasks.remove_task, destructive=True),
    Operation(move.move_task),
    Operation(move.defer_task),
    Operation(move.add_to_backlog),
    Operation(create_plan.create_plan, destructive=True),
    Operation(iterations.create_major),
    Operation(iterations.create_iteration),
    Operation(iterations.set_iteration_goal, destructive=True),
    Operation(iterations.start_iteration),
    Operation(iterations.close_iteration),
    Operation(iterations.append_prose),
    Operation(history.undo, destructive=True),
    Operation(history.log, read_only=True),
    Operation(export.export, read_only=True),
)
