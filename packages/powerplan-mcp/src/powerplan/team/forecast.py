"""When the open work will be done, from the planner's schedule."""

from collections import deque
from typing import Literal, TypedDict

from planwork_core.tools import Call
from powerplan.newer_typing import NotRequired
from powerplan.plan.order.ranking import usual_cost
from powerplan.team import planner
from powerplan.team.budget import plain_number
from powerplan.team.network import is_milestone
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.timeline import Workload
from powerplan.team.waiting import open_in

_SECONDS = 2
_MOSTLY = 0.75
_MOST_LISTED = 20


class Slot(TypedDict):
    id: str
    agent: str
    """An agent that holds a task, or that one is meant for, has its name. The others have numbers."""
    start: float
    end: float


class TeamSize(TypedDict):
    agents: int
    finish: float


class StuckTask(TypedDict):
    id: str
    reason: str


class Forecast(TypedDict):
    finish: float
    """From now."""
    unit: str
    optimal: bool
    notes: list[str]
    critical_path: list[str]
    schedule: list[Slot]
    finish_p50: NotRequired[float]
    finish_p90: NotRequired[float]
    teams: NotRequired[list[TeamSize]]
    missing_costs: NotRequired[list[str]]
    """The first few."""
    for_a_person: NotRequired[list[StuckTask]]
    """The first few of the tasks that the forecast leaves out, until somebody steps in."""
    limited_by_order: NotRequired[bool]


Notes = dict[Literal["assumption", "order", "agents", "costs", "left out", "rivals"], str]
"""By what each is about."""


def forecast_of(
    readiness: Readiness, work: Workload, agents: int | None, call: Call | None = None
) -> tuple[Forecast, Notes]:
    unit = "hours" if work.is_in_hours else "cost"
    reply: Forecast = {
        "finish": 0,
        "unit": unit,
        "optimal": True,
        "notes": [],
        "critical_path": [],
        "schedule": [],
    }
    notes = _add_schedule(reply, readiness, work, agents, call) if work.boxes else {}
    notes |= _what_is_left_out(reply, readiness, work)
    reply["notes"] = list(notes.values())
    reply["schedule"] = reply.pop("schedule")  # type: ignore[misc]  # The longest part goes last.
    return reply, notes


def _add_schedule(
    reply: Forecast, readiness: Readiness, work: Workload, agents: int | None, call: Call | None
) -> Notes:
    notes: Notes = {}
    ids = readiness.plan.ids
    costs = {ids[box.position]: work.time_left(box) for box in work.boxes}
    request = work.request(agents)
    result = planner.schedule(request | {"explain": True, "time_limit_seconds": _SECONDS}, call)
    reply["finish"], reply["optimal"] = plain_number(result.finish), result.optimal
    reply["critical_path"] = [id for id in result.critical_path if not is_milestone(id) and id in costs]
    slots = [
        Slot(id=row.id, agent="", start=plain_number(row.start), end=plain_number(row.start + costs[row.id]))
        for row in result.schedule
        if row.agent
    ]
    _name_agents(slots, {ids[box.position]: name for box in work.boxes if (name := work.agent_for(box))})
    reply["schedule"] = slots
    if explanation := result.explanation:
        reply["teams"] = [
            {"agents": row.agents, "finish": plain_number(row.finish)} for row in explanation.teams
        ]
        if explanation.finish_p50 is not None and explanation.finish_p90 is not None:
            reply["finish_p50"], reply["finish_p90"] = map(
                plain_number, (explanation.finish_p50, explanation.finish_p90)
            )
            notes["assumption"] = explanation.assumption
    chain, total = sum(costs[id] for id in reply["critical_path"]), sum(costs.values())
    if chain >= _MOSTLY * result.finish and (agents is None or total / agents < chain - 1e-6):
        reply["limited_by_order"] = True
        notes["order"] = (
            "The order as written is what limits the team: with a chain of "
            f"{_tasks(len(reply['critical_path']))}, no team finishes before "
            f"{plain_number(chain)}{' hours' if work.is_in_hours else ''}. "
            "Where tasks need not follow one another, write [needs: ...] or [P]."
        )
    if agents and len(work.running) > agents:
        notes["agents"] = f"{len(work.running)} agents hold tasks now, so it counts on that many."
    if missing := [ids[box.position] for box in work.boxes if box.item.markers.cost is None]:
        reply["missing_costs"] = missing[:_MOST_LISTED]
        usual = plain_number(readiness.plan.derived(usual_cost))
        notes["costs"] = f"{len(missing)} of {len(costs)} tasks have no [cost:]; each counts as {usual}."
    return notes


def _tasks(count: int) -> str:
    return "1 task" if count == 1 else f"{count} tasks"


def _name_agents(slots: list[Slot], names: dict[str, str]) -> None:
    """The planner's agents are all alike. `names` has the agents that some tasks are bound to, by id."""
    ahead: dict[str, deque[Slot]] = {}
    in_turn = sorted(slots, key=lambda slot: (slot["start"], slot["id"] not in names))
    for slot in in_turn:
        if slot["id"] in names:
            ahead.setdefault(names[slot["id"]], deque()).append(slot)
    free_from = dict.fromkeys(ahead, 0.0)

    def has_time(agent: str, slot: Slot) -> bool:
        own = ahead.get(agent)
        return free_from[agent] <= slot["start"] and not (own and own[0]["start"] < slot["end"])

    for slot in in_turn:
        if agent := names.get(slot["id"]):
            ahead[agent].popleft()
        else:
            agent = next((each for each in free_from if has_time(each, slot)), str(len(free_from) + 1))
        slot["agent"], free_from[agent] = agent, slot["end"]


def _what_is_left_out(reply: Forecast, readiness: Readiness, work: Workload) -> Notes:
    notes: Notes = {}
    counted = {box.position for box in work.boxes} | work.losers
    boxes = [
        box
        for box in open_in(readiness, work.scope)
        if box.role in ("work", "started") and box.position not in counted
    ]
    tasks = [box.task for box in boxes]
    standings = [(task, readiness.standing(task)) for task in tasks]
    standings = [pair for pair in standings if not (pair[1].awaits_merge or pair[1].involves("queued"))]
    stuck = [
        StuckTask(id=task.id, reason=reason_for(standing) or "")
        for task, standing in standings
        if any(
            each.kind not in ("need", "after", "root", "nested", "parent", "file")
            for each in standing.obstacles
        )
    ]
    if stuck:
        reply["for_a_person"] = stuck[:_MOST_LISTED]
    if standings:
        notes["left out"] = (
            f"Not counted: {_tasks(len(stuck))} waiting for a person, "
            f"and {len(standings) - len(stuck)} that wait behind those or for work outside this scope."
        )
    if losers := [readiness.plan.ids[each] for each in sorted(work.losers)][:_MOST_LISTED]:
        notes["rivals"] = f"Not counted, as the lesser of two that exclude each other: {', '.join(losers)}."
    return notes
