"""What each agent has done, from the team record."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import merge
from typing import Literal, NamedTuple, TypedDict

from powerplan.plan.times import in_utc, start_of
from powerplan.storage.look import Look
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import Event
from powerplan.team.readiness import Readiness

Kind = Literal["finished", "failed", "asked", "released", "lapsed", "reopened"]

RUN_STOPPED = "The run was stopped."
"""How `run` starts its note on an attempt that it ended itself."""


class _DeedRowBasics(TypedDict):
    id: str
    text: str
    time: str


class DeedRow(_DeedRowBasics, total=False):
    note: str
    answer: str
    hours: float
    """From claim to finish."""
    cost: float


class Estimates(TypedDict):
    """Over the finished tasks that had both a cost and a claim."""

    tasks: int
    cost: float
    hours: float
    hours_per_cost: float


class Figures(TypedDict):
    median_hours: float | None
    estimates: Estimates | None


class AgentReport(Figures):
    agent: str | None
    finished: list[DeedRow]
    failed: list[DeedRow]
    asked: list[DeedRow]
    released: list[DeedRow]
    lapsed: list[DeedRow]
    reopened: list[DeedRow]
    """Finished, and taken back since."""


class Report(Figures):
    since: str
    until: str
    shared_as_of: str | None
    """When a shared record was last fetched."""
    agents: list[AgentReport]


class _Deed(NamedTuple):
    kind: Kind | None
    agent: str | None
    time: float
    row: DeedRow


def report(plan: PlanFile, since: str = "7d", by: str | None = None) -> Report:
    """What each agent finished, failed and asked, how long it took, and estimates against actual times."""
    now = plan.clock()
    start = start_of(since, now)
    Readiness.of(plan)  # It records the ticks and landings that no call has noticed yet.
    look = plan.look()
    story = _Story(look)
    for event in _history(plan, look):
        story.add(event)
    by_agent: dict[str | None, list[_Deed]] = {}
    for deed in story.deeds:
        if deed.kind and deed.time >= start and (not by or deed.agent == by):
            by_agent.setdefault(deed.agent, []).append(deed)
    agents = [_agent_report(agent, deeds) for agent, deeds in by_agent.items()]
    agents.sort(key=lambda each: (-len(each["finished"]), each["agent"] or ""))
    finished = [row for each in agents for row in each["finished"]]
    remote = look.record.remote
    return {
        "since": in_utc(start),
        "until": in_utc(now),
        "shared_as_of": in_utc(remote["time"]) if remote else None,
        **_figures(finished),
        "agents": agents,
    }


def _history(file: PlanFile, look: Look) -> list[Event]:
    """A shared record has others' events; the local log has those from before it, and those not yet sent."""
    local = look.store.history()
    if not look.record.remote:
        return local
    from powerplan.storage.record.remote import RemoteStore

    shared = {event["key"]: event for event in RemoteStore(look.store, file.clock).history()}
    own = [event for event in local if event["key"] not in shared]
    # Each keeps its order: a landing's events are dated back, and clocks differ.
    return list(merge(own, shared.values(), key=lambda event: event["time"]))


class _Story:
    """Events, oldest first, as the deeds that they amount to."""

    def __init__(self, look: Look) -> None:
        self._origin = look.record.ledger.origin
        self.deeds: list[_Deed] = []
        self._claims: dict[str, Event] = {}
        self._words: dict[str, str] = {}
        self._last: dict[str, int] = {}
        """For each task, where in `deeds` the end of its latest attempt is."""
        self._questions: dict[str, DeedRow] = {}

    def add(self, event: Event) -> None:
        task, kind = self._origin(event["name"]), event["kind"]
        if "words" in event:
            self._words[task] = event["words"]
        if kind == "claimed":
            self._claimed(task, event)
        elif kind == "reopened":
            self._reopened(task, event)
        elif kind == "answered" and event.get("of") in self._questions:
            self._questions[event["of"]]["answer"] = event.get("note", "")
        elif kind == "released" and "log" in event:
            self._attempt_ended(task, event)
        elif kind in ("finished", "failed", "asked", "released", "lapsed"):
            self._ended(task, kind, event)

    def _last_kind(self, task: str) -> Kind | None:
        return self.deeds[self._last[task]].kind if task in self._last else None

    def _claimed(self, task: str, event: Event) -> None:
        held = self._claims.get(task)
        if not held or held["agent"] != event["agent"] or held.get("reserved"):
            self._claims[task] = event
        if self._last_kind(task) != "finished":
            self._last.pop(task, None)

    def _reopened(self, task: str, event: Event) -> None:
        """A landing also reopens its task, to keep the tick from counting until the check has passed."""
        if self._last_kind(task) == "finished" and "merge" not in event:
            at = self._last[task]
            self.deeds[at] = self.deeds[at]._replace(kind="reopened")
        elif self._last_kind(task) == "failed":
            del self._last[task]
        if task in self._claims and self._claims[task]["time"] == event["time"]:
            del self._claims[task]  # The landing made that claim, so it says nothing of the work.

    def _attempt_ended(self, task: str, event: Event) -> None:
        """`run` says why, after the release, question or failure that ended the attempt."""
        note = event.get("note", "")
        if self._last_kind(task) in ("asked", "failed") or note.startswith(RUN_STOPPED):
            return
        if self._last_kind(task) != "released":
            self._ended(task, "failed", event)
        at = self._last[task]
        self.deeds[at] = self.deeds[at]._replace(kind="failed", row={**self.deeds[at].row, "note": note})

    def _forget_release(self, task: str, question: Event) -> None:
        """Asking gives the task back, which is no deed of its own."""
        if self._last_kind(task) == "released" and self.deeds[self._last[task]].time == question["time"]:
            self.deeds[self._last[task]] = self.deeds[self._last[task]]._replace(kind=None)

    def _ended(self, task: str, kind: Kind, event: Event) -> None:
        claim = self._claims.get(task)
        is_stale = bool(event.get("of")) and (claim is None or claim["key"] != event["of"])
        if not is_stale:
            self._claims.pop(task, None)
        is_repeated = kind in ("finished", "failed") and self._last_kind(task) == kind
        is_idle = kind in ("released", "lapsed") and (is_stale or bool(claim and claim.get("reserved")))
        if is_repeated or is_idle:
            return
        agent = claim["agent"] if claim and (kind == "lapsed" or not event["agent"]) else event["agent"]
        row: DeedRow = {"id": event["task"], "text": self._words.get(task, ""), "time": in_utc(event["time"])}
        if "note" in event:
            row["note"] = event["note"]
        if kind == "finished" and claim and claim["agent"] == agent:
            row["hours"] = round(max(event["time"] - claim["time"], 0) / 3600, 5)
        if kind == "finished" and "cost" in event:
            row["cost"] = event["cost"]
        if kind == "asked":
            self._questions[event["key"]] = row
            self._forget_release(task, event)
        if kind == "finished" or self._last_kind(task) != "finished":
            self._last[task] = len(self.deeds)
        self.deeds.append(_Deed(kind, agent, event["time"], row))


def _agent_report(agent: str | None, deeds: list[_Deed]) -> AgentReport:
    def rows(kind: Kind) -> list[DeedRow]:
        return [deed.row for deed in deeds if deed.kind == kind]

    return {
        "agent": agent,
        **_figures(rows("finished")),
        "finished": rows("finished"),
        "failed": rows("failed"),
        "asked": rows("asked"),
        "released": rows("released"),
        "lapsed": rows("lapsed"),
        "reopened": rows("reopened"),
    }


def _figures(finished: Iterable[DeedRow]) -> Figures:
    from statistics import median

    timed = [row for row in finished if "hours" in row]
    figures: Figures = {
        "median_hours": median(row["hours"] for row in timed) if timed else None,
        "estimates": None,
    }
    if estimated := [row for row in timed if row.get("cost")]:
        cost, hours = sum(row["cost"] for row in estimated), sum(row["hours"] for row in estimated)
        figures["estimates"] = {
            "tasks": len(estimated),
            "cost": round(cost, 5),
            "hours": round(hours, 5),
            "hours_per_cost": round(hours / cost, 5),
        }
    return figures
