"""The refusals that a caller may want to tell apart. All are `PlanworkError`s, with a message and a hint."""

from planwork_core.errors import Cancelled as Cancelled
from planwork_core.errors import GitProblem as GitProblem
from planwork_core.errors import PlanworkError


class PlanNotFound(PlanworkError):
    """There is no plan file where one was looked for."""


class PlanExists(PlanworkError):
    """Creating a plan would replace or hide another."""


class UnreadablePlan(PlanworkError):
    """The file is not UTF-8 Markdown, or is past a limit."""


class NotFound(PlanworkError):
    """No task, iteration or change answers to what was asked for."""


class Ambiguous(PlanworkError):
    """Several tasks or iterations answer to it."""


class Stale(PlanworkError):
    """The plan is no longer as the caller saw it."""


class Claimed(PlanworkError):
    """Another agent holds the task."""


class NotReady(PlanworkError):
    """The task cannot be started, or the iteration closed, yet."""


class UnsafeEdit(PlanworkError):
    """The edit would break the plan's structure or its dependencies."""


class UnusableState(PlanworkError):
    """The local state was written by a newer version."""


class PlannerMissing(PlanworkError):
    """A budget needs the `planner` extra."""


class NotShared(PlanworkError):
    """The team's shared record cannot be used, so a claim could clash with another clone's."""


class NotDrafted(PlanworkError):
    """The plan is unchanged. `details` has the agent's `log`, and any `draft` that it left."""


class NotLanded(PlanworkError):
    """The trunk is untouched, and the task is as it was."""


class Uncommitted(NotLanded):
    """There is work to commit, and no message for it. `details["files"]` names it."""


class MergeConflict(NotLanded):
    """The trunk and the work are at odds in `details["files"]`."""


class CheckFailed(NotLanded):
    """`details` has the end of the `output`, and the `log` that holds all of it."""


class TrunkBlocked(NotLanded):
    """The work is good, but the trunk's checkout or its remote would not take it."""


class Held(NotLanded):
    """The guard objects to what the work does to `details["files"]`."""
