"""Putting a blocker into words."""

from __future__ import annotations

from agent_task_planner.replan.blockers import Blocker, Cause
from agent_task_planner.schema.results import Kind, LeftOutTask

_WORDING: dict[Cause, tuple[Kind, str]] = {
    Cause.FAILED: ("blocked", "failed"),
    Cause.CANCELLED: ("blocked", "was cancelled"),
    Cause.RUNNING: ("blocked", "is still running"),
    Cause.RIVAL_ATTEMPTED: ("ruled_out", "conflicts with {0}, a task that was attempted"),
    Cause.RIVAL_REQUIRED: ("ruled_out", "conflicts with {0}, which is required or leads to a required task"),
    Cause.RIVAL_CHOSEN: ("conflict", "conflicts with the chosen {all}"),
    Cause.ALTERNATIVE_SUCCEEDED: ("ruled_out", "is an alternative to {0}, a task that succeeded"),
    Cause.ALTERNATIVE_RUNNING: ("blocked", "is an alternative to {0}, a task that is still running"),
    Cause.ALTERNATIVE_CHOSEN: ("conflict", "is an alternative to the chosen {all}"),
    Cause.NO_OPTION: ("blocked", "requires one of {all}, and none of them can run now"),
    Cause.NO_ROOM: ("over_budget", "no longer fits, with its needs and the other required tasks"),
    Cause.NEVER_AN_OPTION: ("never", "can never run: it requires one of {all}, and none can run before it"),
    Cause.NO_CHANCE: ("never", "cannot succeed"),
    Cause.OWN_RIVAL: ("never", "can never run: it conflicts with itself"),
    Cause.NEEDS_ITS_RIVAL: ("never", "can never run: it conflicts with its own prerequisite {0}"),
    Cause.NEEDS_TWO_RIVALS: ("never", "can never run: it needs both {0} and {1}, and they conflict"),
}


def kind_of(blocker: Blocker) -> Kind:
    return "over_budget" if blocker.cause is Cause.TOO_DEAR else _WORDING[blocker.cause][0]


def predicate(blocker: Blocker, ids: list[str]) -> str:
    """Finishes a sentence about the task that the blocker strikes first."""
    names = [repr(ids[task]) for task in dict.fromkeys(blocker.tasks)]
    return _WORDING[blocker.cause][1].format(*names, all=", ".join(names))


def left_out(task: int, blocker: Blocker, ids: list[str], what: str) -> LeftOutTask:
    subject = "It" if task == blocker.origin else f"It requires {ids[blocker.origin]!r}, which"
    because_of = [ids[each] for each in dict.fromkeys(blocker.tasks)]
    return LeftOutTask(
        task=ids[task], kind=kind_of(blocker), reason=f"{subject} {what}.", because_of=because_of or None
    )
