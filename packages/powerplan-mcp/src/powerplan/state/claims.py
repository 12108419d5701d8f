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
_MOST_REOPENED = 2000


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
        self._folder = folder
        self.now = now
        self.held: dict[str, Claim] = {}
        self.reopened: list[str] = []
        """Ids that were reopened on purpose, so that a tick left in another copy says nothing."""
        try:
            stored = json.loads(folder.read(_FILE) or b"{}")
            claims = {id: Claim(**claim) for id, claim in stored.get("claims", {}).items()}
            copies = set(filter(os.path.exists, {claim.copy for claim in claims.values()}))
            self.held = {id: each for id, each in claims.items() if each.until > now and each.copy in copies}
            self.reopened = list(stored.get("reopened", ()))
        except (ValueError, TypeError, AttributeError):
            pass  # Damaged state is deleted state.
        self._saved = (dict(self.held), list(self.reopened))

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

    def note_reopened(self, id: str, reopened: bool) -> None:
        if id in self.reopened:
            self.reopened.remove(id)
        if reopened and self._folder.is_shared:
            self.reopened = [*self.reopened[1 - _MOST_REOPENED :], id]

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
            if (old.done, old.failed) != (new.done, new.failed):
                self.note_reopened(new.id, not (new.done or new.failed))

    def copy(self) -> Claims:
        twin = copy(self)
        twin.held, twin.reopened = dict(self.held), list(self.reopened)
        return twin

    def save(self) -> bool:
        """Whether anything had changed."""
        if (self.held, self.reopened) == self._saved:
            return False
        claims = {id: claim._asdict() for id, claim in self.held.items()}
        self._folder.write(_FILE, json.dumps({"claims": claims, "reopened": self.reopened}).encode())
        self._saved = (dict(self.held), list(self.reopened))
        return True


def _substance(task: Task) -> tuple[object, ...]:
    """Having its id written into its line does not change a task."""
    return task.id, task.mark, task.words, task.markers._replace(id=None), task.section.id
