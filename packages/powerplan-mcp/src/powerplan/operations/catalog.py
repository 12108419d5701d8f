"""The operations that the server and the command line offer."""

from collections.abc import Callable
from typing import Any, NamedTuple

from powerplan.operations import (
    choosing,
    claiming,
    creating,
    exporting,
    history,
    moving,
    outline,
    reading,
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
        return self.read_only and self.function is not reading.show_plan


OPERATIONS = (
    Operation(reading.show_miniplan, read_only=True, worker=True),
    Operation(reading.show_current_iteration, read_only=True),
    Operation(reading.show_plan, read_only=True),
    Operation(reading.get_current_iteration, read_only=True),
    Operation(reading.get_iteration, read_only=True),
    Operation(reading.list_iterations, read_only=True),
    Operation(reading.find_task, read_only=True, worker=True),
    Operation(reading.get_backlog, read_only=True),
    Operation(reading.check_plan, read_only=True),
    Operation(choosing.next_task, read_only=True, worker=True),
    Operation(claiming.claim_task, worker=True),
    Operation(claiming.release_task, worker=True),
    Operation(tasks.add_task, worker=True),
    Operation(tasks.add_tasks),
    Operation(tasks.complete_task, worker=True),
    Operation(tasks.reopen_task),
    Operation(tasks.update_task, destructive=True),
    Operation(tasks.remove_task, destructive=True),
    Operation(moving.move_task),
    Operation(moving.defer_task),
    Operation(moving.add_to_backlog),
    Operation(creating.create_plan, destructive=True),
    Operation(outline.create_major),
    Operation(outline.create_iteration),
    Operation(outline.set_iteration_goal, destructive=True),
    Operation(outline.start_iteration),
    Operation(outline.close_iteration),
    Operation(outline.append_prose),
    Operation(history.undo, destructive=True),
    Operation(history.log, read_only=True),
    Operation(exporting.export, read_only=True),
)
