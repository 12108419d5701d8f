"""Who holds which task, across all copies of a plan."""

from __future__ import annotations

import json
import os
from copy import copy
from typing import NamedTuple

from powerplan.edits.splicing import Outcome
from powerplan.errors import Claimed
from powerplan.model import Task
from powerplan.state.folder import StateFolder

DEFAULT_MINUTES = 60

_FILE = "claims.json"


class Claim(NamedTuple):
    agent: str
    copy: str
    """The plan file in which it was taken."""
    since: float
    until: float
    seconds: float
    """How long it lasts after each call by its holder."""


class Claims:
    """The live claims at one moment. Change them only under the lock, then `save`."""

    def __init__(self, folder: StateFolder, now: float) -> None:
        self.folder = folder
        self.now = now
        self.held: dict[str, Claim] = {}
        try:
            stored = json.loads(folder.read(_FILE) or b"{}")
            claims = {id: Claim(**claim) for id, claim in stored.items()}
            # A claim goes with its worktree. The file itself is absent for a moment when git rewrites it.
            copies = {each.copy for each in claims.values()}
            copies = {path for path in copies if os.path.isdir(os.path.dirname(path))}
            self.held = {id: each for id, each in claims.items() if each.until > now and each.copy in copies}
        except (ValueError, TypeError, AttributeError):
            pass  # Damaged state is deleted state.
        self._saved = dict(self.held)

    def take(self, task: Task, agent: str, copy: str, seconds: float) -> None:
        self.held[task.id] = Claim(agent, copy, self.now, self.now + seconds, seconds)

    def require_free(self, task: Task, agent: str | None) -> None:
        claim = self.held.get(task.id)
        if claim and claim.agent != agent and not task.done:
            raise Claimed(
                f"Task {task.id} ({task.words[:80]}) is claimed by {claim.agent} "
                f"for another {(claim.until - self.now) / 60:.0f} min.",
                "If that is you, pass agent. Otherwise take another task, or pass force=true to override.",
                holder=claim.agent,
            )

    def renew(self, agent: str | None) -> bool:
        """Whether there is anything to save: calls that follow each other closely share one renewal."""
        due = {
            id: claim._replace(until=self.now + claim.seconds)
            for id, claim in self.held.items()
            if claim.agent == agent and self.now + claim.seconds - claim.until > min(claim.seconds / 100, 1)
        }
        self.held |= due
        return bool(due)

    def follow(self, outcome: Outcome, agent: str | None, *, force: bool) -> None:
        """Refuse an edit that changes another agent's task, and end the claims on those that it settles."""
        for old in outcome.gone:
            new = outcome.now(old)
            removed = new is old
            if not force and (removed or _substance(new) != _substance(old)):
                self.require_free(old, agent)
            claim = self.held.pop(old.id, None)
            if claim and not (removed or old.done or new.done or new.failed or new.mark is None):
                self.held[new.id] = claim

    def copy(self) -> Claims:
        twin = copy(self)
        twin.held = dict(self.held)
        return twin

    def save(self) -> bool:
        """Whether anything had changed."""
        if self.held == self._saved:
            return False
        claims = {id: claim._asdict() for id, claim in self.held.items()}
        self.folder.write(_FILE, json.dumps(claims).encode())
        self._saved = dict(self.held)
        return True


def _substance(task: Task) -> tuple[object, ...]:
    """Having its id written into its line does not change a task."""
    return task.id, task.mark, task.words, task.markers._replace(id=None), task.section.id
