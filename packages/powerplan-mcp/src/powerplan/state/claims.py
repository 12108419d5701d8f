"""Who holds which task, across all copies of a plan."""

from __future__ import annotations

import json
import os
from copy import copy
from typing import Any, NamedTuple

from powerplan.edits.splicing import Outcome
from powerplan.errors import Claimed
from powerplan.model import Plan, Task
from powerplan.state.folder import StateFolder
from powerplan.tracing import Trace, retrace, trace_of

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
    trace: Trace
    """The task as it was then."""


class Claims:
    """The live claims at one moment. Change them only under the lock, then `save`."""

    def __init__(self, folder: StateFolder, now: float) -> None:
        self.folder = folder
        self.now = now
        self.held: dict[str, Claim] = {}
        """By task id."""
        self._stored_ids: dict[str, str] = {}
        """For the tasks that have another id in the plan at hand."""
        try:
            stored = json.loads(folder.read(_FILE) or b"{}")
            claims = {id: _read(claim) for id, claim in stored.items()}
            # A claim goes with its worktree. The file itself is absent for a moment when git rewrites it.
            copies = {each.copy for each in claims.values()}
            copies = {path for path in copies if os.path.isdir(os.path.dirname(path))}
            self.held = {id: each for id, each in claims.items() if each.until > now and each.copy in copies}
        except (ValueError, TypeError, AttributeError, KeyError):
            pass  # Damaged state is deleted state.
        self._saved = dict(self.held)

    def on(self, plan: Plan, location: str) -> Claims:
        """A copy, with each claim under the id that its task has in this plan."""
        twin = copy(self)
        twin.held, twin._stored_ids = dict(self.held), {}
        for id, claim in self.held.items():
            if id not in plan.by_id:
                task = retrace(plan, claim.trace, same_copy=claim.copy == location)
                if task and task.id not in twin.held:
                    twin.held[task.id], twin._stored_ids[task.id] = twin.held.pop(id), id
        return twin

    def take(self, plan: Plan, task: Task, agent: str, copy: str, seconds: float) -> None:
        self._stored_ids.pop(task.id, None)
        self.held[task.id] = Claim(agent, copy, self.now, self.now + seconds, seconds, trace_of(plan, task))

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
            self._stored_ids.pop(old.id, None)
            if claim and not (removed or old.done or new.done or new.failed or new.mark is None):
                self.held[new.id] = claim

    def save(self) -> bool:
        """Whether anything had changed."""
        held = {self._stored_ids.get(id, id): claim for id, claim in self.held.items()}
        if held == self._saved:
            return False
        stored = {id: claim._asdict() | {"trace": claim.trace._asdict()} for id, claim in held.items()}
        self.folder.write(_FILE, json.dumps(stored).encode())
        self._saved = held
        return True


def _read(stored: dict[str, Any]) -> Claim:
    return Claim(trace=Trace(**stored.pop("trace")), **stored)


def _substance(task: Task) -> tuple[object, ...]:
    """Having its id written into its line does not change a task."""
    return task.id, task.mark, task.words, task.markers._replace(id=None), task.section.id
