"""Where a task stands, and why, as data. `team.reasons` words it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from powerplan.storage.claims import Claim

State = Literal["ready", "claimed", "waiting", "failed", "done", "backlog"]

ObstacleKind = Literal[
    "backlog", "claimed", "failed", "done", "unmerged", "need", "unknown", "nested", "rival", "bad marker"
]


class Obstacle(NamedTuple):
    kind: ObstacleKind
    task: str = ""
    """The id of the other task that it is about, if any."""
    worktree: str | None = None
    """Where it happened, if not here."""
    detail: str = ""
    """The agent of a claim, the iteration of a need, or a marker's fault."""
    cause: Obstacle | None = None
    """What holds up that other task in turn."""


class Standing(NamedTuple):
    state: State
    obstacles: tuple[Obstacle, ...] = ()
    """Why it cannot be started, if it is open."""
    claim: Claim | None = None

    def involves(self, kind: ObstacleKind) -> bool:
        return any(each.kind == kind or (each.cause and each.cause.kind == kind) for each in self.obstacles)
