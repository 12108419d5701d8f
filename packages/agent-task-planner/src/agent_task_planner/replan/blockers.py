"""What keeps a task out of a plan, as data. `explain.reasons` puts it into words."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from agent_task_planner.problem import Problem


class Cause(Enum):
    FAILED = auto()
    CANCELLED = auto()
    RUNNING = auto()
    RIVAL_ATTEMPTED = auto()
    ALTERNATIVE_SUCCEEDED = auto()
    ALTERNATIVE_RUNNING = auto()
    ALTERNATIVE_CHOSEN = auto()
    NO_OPTION = auto()
    NO_ROOM = auto()
    RIVAL_REQUIRED = auto()
    RIVAL_CHOSEN = auto()
    TOO_DEAR = auto()
    NO_CHANCE = auto()
    OWN_RIVAL = auto()
    NEEDS_ITS_RIVAL = auto()
    NEEDS_TWO_RIVALS = auto()
    NEVER_AN_OPTION = auto()


class Blocker(NamedTuple):
    cause: Cause
    origin: int
    """The task that it strikes first: this one or a prerequisite."""
    tasks: list[int]
    """Those that stand in the way."""


def spread(blockers: dict[int, Blocker], problem: Problem, if_no_option: Cause = Cause.NO_OPTION) -> None:
    """Pass each blocker on to the dependants that have none of their own."""
    if problem.any_of:
        runnable = set(problem.runnable([task for task in problem.tasks if task not in blockers]))
        for task, options in problem.any_of:
            if runnable.isdisjoint(options):
                blockers.setdefault(task, Blocker(if_no_option, task, options or [task]))
    for task, required in problem.prerequisites:
        if required in blockers:
            blockers.setdefault(task, blockers[required])


def self_defeating(problem: Problem) -> dict[int, Blocker]:
    """The tasks that no plan can hold, because of a conflict among their needs or a ring of options."""
    if problem.conflicts and problem.prerequisites:
        clashes = _inner_conflicts(problem)
    else:
        clashes = {first: (first, first) for first, second in problem.conflicts if first == second}
    blockers: dict[int, Blocker] = {}
    for task, (first, second) in clashes.items():
        if first == second:
            cause = Cause.OWN_RIVAL
        elif task == second:
            cause = Cause.NEEDS_ITS_RIVAL
        else:
            cause = Cause.NEEDS_TWO_RIVALS
        blockers[task] = Blocker(cause, task, [first, second])
    if blockers or problem.any_of:
        spread(blockers, problem, Cause.NEVER_AN_OPTION)
    return blockers


def _inner_conflicts(problem: Problem) -> dict[int, tuple[int, int]]:
    """A conflict among each task and its needs, for the tasks whose prerequisites could each run alone."""
    own = [1 << task for task in problem.tasks]
    rivals = problem.of_rivals(own)
    needs, bans = problem.with_needs(own), problem.with_needs(rivals)
    doomed = {task for task in problem.tasks if needs[task] & bans[task]}
    if not doomed:
        return {}
    clashes = {}
    for task in sorted(doomed - {task for task, required in problem.prerequisites if required in doomed}):
        second = (needs[task] & bans[task]).bit_length() - 1
        clashes[task] = ((rivals[second] & needs[task]).bit_length() - 1, second)
    return clashes
