"""What keeps a task out of a plan."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from agent_task_planner.problem import Problem, with_needs
from agent_task_planner.schema.results import Kind, LeftOutTask


class Cause(Enum):
    """The kind that a result gives, and the words that finish a sentence about the task."""

    FAILED = "blocked", "failed"
    CANCELLED = "blocked", "was cancelled"
    RUNNING = "blocked", "is still running"
    RIVAL_ATTEMPTED = "ruled_out", "conflicts with {0}, a task that was attempted"
    RIVAL_REQUIRED = "ruled_out", "conflicts with {0}, which is required or leads to a required task"
    RIVAL_CHOSEN = "conflict", "conflicts with the chosen {all}"
    ALTERNATIVE_SUCCEEDED = "ruled_out", "is an alternative to {0}, a task that succeeded"
    ALTERNATIVE_RUNNING = "blocked", "is an alternative to {0}, a task that is still running"
    ALTERNATIVE_CHOSEN = "conflict", "is an alternative to the chosen {all}"
    NO_OPTION = "blocked", "requires one of {all}, and none of them can run now"
    TOO_DEAR = "over_budget", "does not fit a budget"
    NO_ROOM = "over_budget", "no longer fits, with its needs and the other required tasks"
    NEVER_AN_OPTION = "never", "can never run: it requires one of {all}, and none can run before it"
    NO_CHANCE = "never", "cannot succeed"
    OWN_RIVAL = "never", "can never run: it conflicts with itself"
    NEEDS_ITS_RIVAL = "never", "can never run: it conflicts with its own prerequisite {0}"
    NEEDS_TWO_RIVALS = "never", "can never run: it needs both {0} and {1}, and they conflict"


class Blocker(NamedTuple):
    cause: Cause
    origin: int
    """The task that it strikes first: this one or a prerequisite."""
    tasks: list[int]
    """Those that stand in the way."""

    @property
    def kind(self) -> Kind:
        return self.cause.value[0]

    def predicate(self, ids: list[str]) -> str:
        """Finishes a sentence about `origin`."""
        names = [repr(ids[task]) for task in dict.fromkeys(self.tasks)]
        wording: str = self.cause.value[1]
        return wording.format(*names, all=", ".join(names))

    def row_for(self, task: int, ids: list[str], predicate: str = "") -> LeftOutTask:
        subject = "It" if task == self.origin else f"It requires {ids[self.origin]!r}, which"
        reason = f"{subject} {predicate or self.predicate(ids)}."
        because_of = [ids[each] for each in dict.fromkeys(self.tasks)]
        return LeftOutTask(task=ids[task], kind=self.kind, reason=reason, because_of=because_of or None)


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
    needs, bans = with_needs(problem.prerequisites, own), with_needs(problem.prerequisites, rivals)
    doomed = {task for task in problem.tasks if needs[task] & bans[task]}
    if not doomed:
        return {}
    clashes = {}
    for task in sorted(doomed - {task for task, required in problem.prerequisites if required in doomed}):
        second = (needs[task] & bans[task]).bit_length() - 1
        clashes[task] = ((rivals[second] & needs[task]).bit_length() - 1, second)
    return clashes
