"""Who holds which task, across all copies of a plan."""

from __future__ import annotations

import json
import os
from copy import copy
from typing import Any, NamedTuple

from powerplan.edits.splice import Outcome
from powerplan.errors import Claimed
from powerplan.identity.tracing import Trace, retrace, trace_of
from powerplan.plan.model import Plan, Task
from powerplan.storage.state_folder import StateFolder

DEFAULT_MINUTES = 60

_FILE = "claims.json"


class Claim(NamedTuple):
    id: str
    """The task's, when a tool last wrote it."""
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
        """By the id that the task has in the plan given to `on`."""
        self.earlier_ids: dict[str, str] = {}
        """Of the claimed tasks in the last `follow`, where they were taken under another id."""
        self.warning: str | None = None
        """Whether the last `follow` changed a task that its holder took in another copy."""
        self._location = ""
        self._rest: list[Claim] = []
        try:
            claims = list(map(_read, json.loads(folder.read(_FILE) or b"[]")))
            # A claim goes with its worktree. The file itself is absent for a moment when git rewrites it.
            copies = {each.copy for each in claims}
            copies = {path for path in copies if os.path.isdir(os.path.dirname(path))}
            self._rest = [each for each in claims if each.until > now and each.copy in copies]
        except (ValueError, TypeError, AttributeError, KeyError):
            pass  # Damaged state is deleted state.
        self._saved = self._all()

    def on(self, plan: Plan, location: str) -> Claims:
        """A copy in which the claims on this plan's tasks are `held`."""
        twin = copy(self)
        twin.held, twin.earlier_ids, twin._rest, twin._location = {}, {}, [], location
        # Where two lead to one task, the claim that has its very id counts.
        for claim in sorted(self._all(), key=lambda claim: claim.id not in plan.by_id):
            task = retrace(plan, claim.id, claim.trace, same_copy=claim.copy == location)
            if task and task.id not in twin.held:
                twin.held[task.id] = claim
            else:
                twin._rest.append(claim)
        return twin

    def take(self, plan: Plan, task: Task, agent: str, copy: str, seconds: float) -> None:
        until = self.now + seconds
        self.held[task.id] = Claim(task.id, agent, copy, self.now, until, seconds, trace_of(plan, task))

    def of(self, agent: str | None) -> list[str]:
        """The ids of the tasks that this agent holds."""
        return [id for id, claim in self.held.items() if claim.agent == agent]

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
        """Before `on`. Whether there is anything to save: calls in close succession share one renewal."""
        claims, self._rest = self._rest, []
        for claim in claims:
            until = self.now + claim.seconds
            is_due = claim.agent == agent and until - claim.until > min(claim.seconds / 100, 1)
            self._rest.append(claim._replace(until=until) if is_due else claim)
        return self._rest != claims

    def follow(self, outcome: Outcome, agent: str | None, *, force: bool) -> None:
        """Refuse an edit that changes another agent's task, and end the claims on those that it settles."""
        for old in outcome.gone:
            new = outcome.now(old)
            removed = new is old
            if not force and (removed or _substance(new) != _substance(old)):
                self.require_free(old, agent)
            claim = self.held.pop(old.id, None)
            if claim and claim.agent == agent and claim.copy != self._location:
                self.warning = (
                    f"You claimed {old.id} in {claim.copy}, not in this copy. "
                    "If you meant that one, undo this and pass it as plan_path."
                )
            if claim and claim.trace.id != new.id:
                self.earlier_ids[new.id] = claim.trace.id
            if claim and not (removed or old.done or new.done or new.failed or new.mark is None):
                self.held[new.id] = claim._replace(id=new.id)

    def save(self) -> bool:
        """Whether anything had changed."""
        claims = self._all()
        if claims == self._saved:
            return False
        stored = [claim._asdict() | {"trace": claim.trace._asdict()} for claim in claims]
        self.folder.write(_FILE, json.dumps(stored).encode())
        self._saved = claims
        return True

    def _all(self) -> list[Claim]:
        return sorted(
            (*self.held.values(), *self._rest), key=lambda claim: (claim.since, claim.id, claim.copy)
        )


def _read(stored: dict[str, Any]) -> Claim:
    return Claim(trace=Trace(**stored.pop("trace")), **stored)


def _substance(task: Task) -> tuple[object, ...]:
    """Having its id written into its line does not change a task."""
    return task.id, task.mark, task.words, task.markers._replace(id=None), task.section.id
