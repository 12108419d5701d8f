"""What each agent has done, from the team record."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from heapq import merge
from statistics import median
from typing import Literal, NamedTuple, TypedDict

from powerplan.newer_typing import Required
from powerplan.plan.times import in_utc, start_of
from powerplan.progress.state import total_price
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import (
    Claim,
    Event,
    FailedAttempt,
    Failure,
    Finish,
    Lapse,
    Question,
    Release,
    Renewal,
    Reopening,
    Reply,
    Spending,
)
from powerplan.storage.record.view import RecordView
from powerplan.team.reconciling import surveyed

DeedKind = Literal["finished", "failed", "asked", "released", "lapsed", "reopened"]


class DeedRow(TypedDict, total=False):
    id: Required[str]
    text: Required[str]
    time: Required[str]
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


class TaskSpending(TypedDict):
    id: str
    tokens: int
    cost_usd: float | None
    """None where no agent has reported a price."""


class Report(Figures):
    since: str
    until: str
    shared_as_of: str | None
    """When a shared record was last fetched."""
    tokens: int
    cost_usd: float | None
    spending: list[TaskSpending]
    """Of the agents that runs have started, whatever came of it."""
    agents: list[AgentReport]


class _Deed(NamedTuple):
    kind: DeedKind
    agent: str | None
    time: float
    row: DeedRow


def report(plan: PlanFile, since: str = "7d", by: str | None = None) -> Report:
    """What each agent finished, failed and asked, how long it took, and estimates against actual times."""
    now = plan.clock()
    start = start_of(since, now)
    record = plan.with_record(partial(surveyed, plan)).record  # With the ticks that no call has noticed yet.
    events = _history(plan, record)

    def is_wanted(each: _Deed | Event) -> bool:
        return each.time >= start and (not by or each.agent == by)

    story = _Story()
    spent: dict[str, list[Spending]] = {}
    for event in events:
        key = record.ledger.task_key(event.name)
        story.add(key, event)
        if isinstance(event, Spending) and is_wanted(event):
            spent.setdefault(key, []).append(event)
    by_agent: dict[str | None, list[_Deed]] = {}
    for deed in filter(is_wanted, story.deeds):
        by_agent.setdefault(deed.agent, []).append(deed)
    agents = [_agent_report(agent, deeds) for agent, deeds in by_agent.items()]
    agents.sort(key=lambda each: (-len(each["finished"]), each["agent"] or ""))
    spending = [
        TaskSpending(
            id=own[-1].task,
            tokens=sum(each.tokens for each in own),
            cost_usd=total_price(*(each.cost_usd for each in own)),
        )
        for own in spent.values()
    ]
    return {
        "since": in_utc(start),
        "until": in_utc(now),
        "shared_as_of": in_utc(record.sharing.time) if record.sharing else None,
        **_figures(row for each in agents for row in each["finished"]),
        "tokens": sum(row["tokens"] for row in spending),
        "cost_usd": total_price(*(row["cost_usd"] for row in spending)),
        "spending": spending,
        "agents": agents,
    }


def _history(file: PlanFile, record: RecordView) -> list[Event]:
    """A shared record has others' events; the local log has those from before it, and those not yet sent."""
    store = file.store(record.folder)
    if not record.sharing:
        return store.history()
    shared = {event.key: event for event in file.remote(record.folder).history()}
    own = [event for event in store.history() if event.key not in shared]
    # Each keeps its order: a landing's events are dated back, and clocks differ.
    return list(merge(own, shared.values(), key=lambda event: event.time))


class _Story:
    """Events, oldest first, as the deeds that they amount to."""

    def __init__(self) -> None:
        self.deeds: list[_Deed] = []
        self._claims: dict[str, Claim] = {}
        self._words: dict[str, str] = {}
        self._last: dict[str, int] = {}
        """For each task, where in `deeds` its finish or the end of its latest attempt is."""
        self._questions: dict[str | None, DeedRow] = {}

    def add(self, task: str, event: Event) -> None:
        self._words[task] = event.words or self._words.get(task, "")
        claim = self._claims.get(task)
        last = self.deeds[self._last[task]] if task in self._last else None
        # A run tells how an attempt ended, and then gives the task back or marks it as failed.
        is_told = (
            last is not None and last.kind in ("failed", "asked") and not (claim and claim.time > last.time)
        )
        match event:
            case Claim() if not claim or claim.agent != event.agent or claim.reserved:
                self._claims[task] = event
            case Finish() if not (last and last.kind == "finished"):
                self._tell(task, "finished", event)
            case FailedAttempt() if event.attempts and event.note:
                self._tell(task, "failed", event)
            case Failure() if not (is_told and last and last.kind == "failed"):
                self._tell(task, "failed", event)
            case Reopening() if last and not event.merge:
                self.deeds[self._last.pop(task)] = (
                    last._replace(kind="reopened") if last.kind == "finished" else last
                )
            case Question():
                if last and last is self.deeds[-1] and (last.kind, last.time) == ("released", event.time):
                    del self.deeds[self._last.pop(task)]  # Asking gives the task back, which is no deed.
                self._questions[event.key] = self._tell(task, "asked", event)
            case Reply() if event.of in self._questions:
                self._questions[event.of]["answer"] = event.note or ""
            case Lapse() if claim and event.of == claim.key and not claim.reserved:
                self._tell(task, "lapsed", event)
            case Release() if event.note or (
                claim and event.of == claim.key and not (claim.reserved or is_told)
            ):
                self._tell(task, "released", event)
        if isinstance(event, (Finish, Failure)) or (
            claim and event.of == claim.key and not isinstance(event, Renewal)
        ):
            self._claims.pop(task, None)

    def _tell(self, task: str, kind: DeedKind, event: Event) -> DeedRow:
        claim = self._claims.get(task)
        agent = event.agent or (claim.agent if claim else None)
        row: DeedRow = {"id": event.task, "text": self._words[task], "time": in_utc(event.time)}
        if event.note:
            row["note"] = event.note
        if isinstance(event, Finish) and claim and claim.agent == agent:
            row["hours"] = round(max(event.time - claim.time, 0) / 3600, 5)
        if isinstance(event, Finish) and event.cost is not None:
            row["cost"] = event.cost
        if kind == "finished" or task not in self._last or self.deeds[self._last[task]].kind != "finished":
            self._last[task] = len(self.deeds)
        self.deeds.append(_Deed(kind, agent, event.time, row))
        return row


def _agent_report(agent: str | None, deeds: list[_Deed]) -> AgentReport:
    def rows(kind: DeedKind) -> list[DeedRow]:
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
