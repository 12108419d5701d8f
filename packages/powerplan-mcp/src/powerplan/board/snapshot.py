"""All that the board shows, at one moment, ready for JSON."""

from __future__ import annotations

import os
from itertools import islice
from typing import TypedDict, cast

from powerplan.plan.issues import find_issues
from powerplan.plan.model import Plan, Section, Task
from powerplan.storage import journal
from powerplan.storage.plan_file import PlanFile
from powerplan.team.brief import all_notes
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.standing import State

_MOST_EVENTS = 12
_MOST_WARNINGS = 5
_MISLEADING = ("merge_conflict", "unclosed_block", "duplicate_id", "unknown_reference", "dependency_cycle")
"""The faults that make the board show something other than what the plan's author meant."""


class Group(TypedDict):
    """A section that holds tasks, or an iteration."""

    id: str
    version: str | None
    title: str
    goal: str | None
    current: bool


class Holder(TypedDict):
    agent: str
    since: float
    until: float
    worktree: str | None


class _CardBasics(TypedDict):
    id: str
    text: str
    state: State
    group: str
    line: int


class Card(_CardBasics, total=False):
    """A task. Its markers appear under their own names, where it has them."""

    reason: str
    rank: int
    """Among the ready tasks, best first."""
    parent: str
    rivals: list[str]
    notes: list[str]
    claim: Holder


class Event(TypedDict):
    time: float
    agent: str | None
    operation: str
    summary: str
    tasks: list[str]


class Snapshot(TypedDict):
    title: str
    file: str
    time: float
    groups: list[Group]
    tasks: list[Card]
    events: list[Event]
    warnings: list[str]


def take_snapshot(file: PlanFile) -> Snapshot:
    """Writes nothing, renews no claim, and gives folders by name alone, since the page may be passed on."""
    file = file.as_agent(None)
    readiness = Readiness.of(file)
    plan, folder = readiness.plan, file.state()
    ranks = {task: rank for rank, task in enumerate(readiness.ready(plan.whole()))}
    cards = [_card(task, readiness) for task in plan.entries]
    for task, rank in ranks.items():
        cards[task.position]["rank"] = rank
    faults = (each for each in find_issues(plan) if each["code"] in _MISLEADING)
    return {
        "title": plan.title or file.path.parent.name,
        "file": f"{file.path.parent.name}/{file.path.name}",
        "time": file.clock(),
        "groups": [
            _group(plan, each) for each in plan.sections if each.is_iteration or each.stop > each.first
        ],
        "tasks": cards,
        "events": [_event(entry) for entry in islice(journal.newest_first(folder), _MOST_EVENTS)],
        "warnings": [f"Line {each['line']}: {each['message']}" for each in islice(faults, _MOST_WARNINGS)],
    }


def sources(file: PlanFile) -> object:
    """Equal for as long as the snapshot would be, and much quicker to get."""
    return Readiness.of(file).survey.sources, next(journal.newest_first(file.state()), None)


def _group(plan: Plan, section: Section) -> Group:
    heading = section.heading
    return {
        "id": _group_id(section),
        "version": heading.version,
        "title": heading.bare_title if heading.level else "Before the first heading",
        "goal": plan.goal(section),
        "current": section is plan.current,
    }


def _group_id(section: Section) -> str:
    return section.id if section.heading.level else "^"


def _card(task: Task, readiness: Readiness) -> Card:
    standing = readiness.standing(task)
    card: Card = {
        "id": task.id,
        "text": task.words,
        "state": standing.state,
        "group": _group_id(task.section),
        "line": task.line,
    }
    card.update(cast("Card", task.markers._replace(id=None).given()))
    if reason := reason_for(standing, os.path.basename):
        card["reason"] = reason
    if task.parent:
        card["parent"] = task.parent.id
    if rivals := readiness.order.rivals.get(task.position):
        card["rivals"] = [readiness.plan.ids[position] for position in rivals]
    if notes := all_notes(readiness, task):
        card["notes"] = notes
    if claim := standing.claim:
        worktree = None if readiness.record.is_here(claim.event) else claim.event["where"]
        card["claim"] = Holder(agent=claim.agent, since=claim.since, until=claim.until, worktree=worktree)
    return card


def _event(entry: journal.Entry) -> Event:
    return {
        "time": entry["time"],
        "agent": entry["agent"],
        "operation": entry["operation"],
        "summary": entry["summary"],
        "tasks": entry["tasks"][:1],
    }
