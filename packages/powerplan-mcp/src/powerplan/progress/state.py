"""A run's events folded into its present state, which the terminal, `status` and the board share."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from powerplan.progress.events import RunEvent

_LANDINGS_BEFORE_ESTIMATE = 3

Condition = Literal["running", "paused", "ended", "died"]
Stage = Literal[
    "working",
    "repairing",
    "in review",
    "queued",
    "being checked",
    "to be repaired",
    "sent back",
    "paused",
    "interrupted",
    "landed",
    "failed",
    "withdrawn",
    "kept",
    "asked",
    "held",
]

_ROLES: dict[str | None, Stage] = {"repair": "repairing", "review": "in review"}
_OUTCOMES: dict[str, Stage] = {
    "queued": "queued",
    "landed": "landed",
    "failed": "to be repaired",
    "returned": "sent back",
    "given up": "failed",
    "kept": "kept",
    "asked": "asked",
    "held": "held",
}
FOR_A_PERSON = ("failed", "asked", "held")
SETTLED = (*FOR_A_PERSON, "landed", "kept", "withdrawn")
"""The run does no more for it by itself."""


@dataclass(eq=False)
class Work:
    """A task, or the tasks that land together, through all its attempts."""

    last: RunEvent
    """The event that brought it to its stage."""
    tasks: tuple[str, ...]
    title: str = ""
    agent: str = ""
    """Who last worked on it. A reviewer does not count."""
    failures: list[RunEvent] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)
    cost_usd: float | None = None
    """Of the sessions that have ended."""


class AgentAtWork(NamedTuple):
    began: RunEvent
    latest: RunEvent | None = None
    """What the agent is doing, and what the session has cost so far."""

    @property
    def cost_usd(self) -> float | None:
        return self.latest.cost_usd if self.latest else None


class Estimate(NamedTuple):
    finish: float
    cost_usd: float | None
    """Of the whole run."""
    tasks_left: int


class RunState:
    def __init__(self) -> None:
        self.started: RunEvent | None = None
        self.ended: RunEvent | None = None
        self.pause: RunEvent | None = None
        self.has_died = False
        """No event says so. Whoever reads the log finds it out."""
        self.last_time = 0.0
        self.work: dict[str, Work] = {}
        """By the id of each of its tasks."""
        self.agents: set[str] = set()
        self.sessions: dict[str, AgentAtWork] = {}
        """By agent."""
        self.checks: dict[str, RunEvent] = {}
        """Those that are running, by their logs."""
        self._spent_usd: float | None = None
        self._spent_tokens = 0
        self._seconds_paused = 0.0
        self._seconds_to_last_landing = 0.0

    def apply(self, event: RunEvent) -> None:
        self.last_time = event.time
        match event.kind:
            case "started":
                self.started = event
            case "began":
                self.agents.add(event.agent)
                self.sessions[event.agent] = AgentAtWork(event)
                self._move(event)
            case "active" if event.agent in self.sessions:
                self.sessions[event.agent] = AgentAtWork(self.sessions[event.agent].began, event)
            case "spent":
                self._end_session(event)
            case "checking":
                self.checks[event.log] = event
            case "checked":
                self.checks.pop(event.log, None)
            case "paused" | "resumed":
                self._seconds_paused += event.time - self.pause.time if self.pause else 0
                self.pause = event if event.kind == "paused" else None
            case "ended":
                self.ended = event
            case kind if kind in _OUTCOMES:
                self._move(event)

    @property
    def condition(self) -> Condition:
        return "ended" if self.ended else "died" if self.has_died else "paused" if self.pause else "running"

    @property
    def is_over(self) -> bool:
        return self.condition in ("ended", "died")

    def all_work(self) -> list[Work]:
        """In the order in which it was begun."""
        return list(dict.fromkeys(self.work.values()))

    def stage(self, work: Work) -> Stage:
        if work.last.kind == "began":
            return "interrupted" if self.is_over else _ROLES.get(work.last.role, "working")
        if work.last.kind == "returned" and self.condition == "paused":
            return "paused"
        if work.last.kind == "queued" and not self.is_over:
            is_checked = any(work.tasks[0] in check.tasks for check in self.checks.values())
            return "being checked" if is_checked else "queued"
        if work.last.kind == "given up" and not work.last.remedy:
            return "withdrawn"
        return _OUTCOMES[work.last.kind]

    def session_of(self, work: Work) -> AgentAtWork | None:
        session = self.sessions.get(work.last.agent)
        return session if session and session.began is work.last and not self.is_over else None

    def cost_of(self, work: Work) -> float | None:
        session = self.session_of(work)
        return total_price(work.cost_usd, session.cost_usd if session else None)

    @property
    def cost_usd(self) -> float | None:
        """None if no agent has reported any."""
        return total_price(self._spent_usd, *(session.cost_usd for session in self.sessions.values()))

    @property
    def tokens(self) -> int:
        return self._spent_tokens + sum(each.latest.tokens for each in self.sessions.values() if each.latest)

    @property
    def landed(self) -> int:
        return sum(work.last.kind == "landed" for work in self.work.values())

    @property
    def expected(self) -> int:
        """The tasks that it set out to land, and those that have come up since."""
        return len({*(self.started.tasks if self.started else ()), *self.work})

    def estimate(self, now: float) -> Estimate | None:
        """If the tasks that are left take the time and the money that those landed have taken."""
        works = self.all_work()
        landed = [work for work in works if work.last.kind == "landed"]
        settled = [work for work in works if self.stage(work) in SETTLED]
        left = self.expected - sum(len(work.tasks) for work in settled)
        if self.is_over or not self.started or len(landed) < _LANDINGS_BEFORE_ESTIMATE or left <= 0:
            return None
        share = left / self.landed
        at_this_pace = self.started.time + self._seconds_paused + self._seconds_to_last_landing * (1 + share)
        if self.pause:
            at_this_pace += max(self.pause.until or now, now) - self.pause.time
        # A run that is overdue still has a task to finish.
        finish = max(at_this_pace, now + self._seconds_to_last_landing / self.landed)
        bill = total_price(*(work.cost_usd for work in landed))
        if bill is not None:
            bill = max(bill * share + sum(work.cost_usd or 0 for work in settled), self.cost_usd or 0)
        return Estimate(finish, bill, left)

    def _move(self, event: RunEvent) -> None:
        if event.kind == "began":
            earlier = self.work.get(event.tasks[0])
            work = earlier or Work(event, event.tasks)
            work.tasks = event.tasks
            self.work.update(dict.fromkeys(event.tasks, work))
        elif unseen := tuple(id for id in event.tasks if id not in self.work):
            self.work.update(dict.fromkeys(unseen, Work(event, unseen)))  # An earlier run has left it.
        for work in dict.fromkeys(self.work[id] for id in event.tasks):
            work.last = event
            if event.kind in ("began", "queued"):
                work.title = event.text or work.title
            if not work.agent or (event.kind == "began" and event.role != "review"):
                work.agent = event.agent
            if self.stage(work) in ("failed", "to be repaired"):
                work.failures.append(event)
            if event.log and event.log not in work.logs:
                work.logs.append(event.log)
        if event.kind == "landed" and self.started:
            paused = self._seconds_paused + (event.time - self.pause.time if self.pause else 0)
            self._seconds_to_last_landing = event.time - self.started.time - paused

    def _end_session(self, event: RunEvent) -> None:
        self._spent_usd = total_price(self._spent_usd, event.cost_usd)
        self._spent_tokens += event.tokens
        if session := self.sessions.pop(event.agent, None):
            work = self.work[session.began.tasks[0]]
            work.cost_usd = total_price(work.cost_usd, event.cost_usd)


def total_price(*amounts: float | None) -> float | None:
    """None if no agent has reported a price."""
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 6) if known else None
