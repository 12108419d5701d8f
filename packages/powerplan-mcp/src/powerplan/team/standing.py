"""Where a task stands, and why, as data. `team.reasons` words it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from powerplan.plan.order.graph import STRENGTH, WRITTEN, Source
from powerplan.storage.record.events import Claim

State = Literal["ready", "claimed", "waiting", "failed", "done", "dropped", "backlog"]
"""`backlog` is all that is offered only when it is named."""


FINISHED_ELSEWHERE = ("unmerged", "branch gone", "put away", "erased", "trunk finished")


class Obstacle(NamedTuple):
    kind: str
    """One of those that `team.reasons` has words for."""
    task: str = ""
    """The id of the other task, or the label of the heading, that it is about."""
    worktree: str | None = None
    """Where it happened, if not here."""
    detail: str = ""
    """Such as the agent of a claim, the iteration of a need, or a file."""
    branch: str | None = None
    source: Source | None = None
    line: int = 0
    cause: Obstacle | None = None
    """What holds up that other task in turn."""

    @property
    def is_guess(self) -> bool:
        """Whether it was read from the plan's layout or words, so that `force` overrides it."""
        if self.source:
            return STRENGTH[self.source] < WRITTEN
        return self.kind in ("file", "root", "cycle", "checklist", "begun", "for")


class Standing(NamedTuple):
    state: State
    obstacles: tuple[Obstacle, ...] = ()
    """Why it cannot be started, if it is open."""
    claim: Claim | None = None

    @property
    def is_finished_elsewhere(self) -> bool:
        return any(each.kind in FINISHED_ELSEWHERE for each in self.obstacles)

    @property
    def awaits_merge(self) -> bool:
        """It, or a task that it waits for, is finished, and a merge would bring the tick."""
        return self.involves("unmerged") or self.involves("trunk finished")

    def involves(self, kind: str) -> bool:
        return any(each.kind == kind or (each.cause and each.cause.kind == kind) for each in self.obstacles)
