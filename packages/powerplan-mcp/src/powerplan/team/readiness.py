"""Where each task stands, given the plan, the claims and the other worktrees' copies."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from operator import attrgetter

from powerplan.identity.tracing import counterpart
from powerplan.markdown.task_line import DONE_MARKS
from powerplan.plan import dependencies
from powerplan.plan.model import Plan, Section, Task
from powerplan.storage.claims import Claims
from powerplan.storage.plan_file import PlanFile
from powerplan.team.standing import Obstacle, Standing
from powerplan.team.worktrees import settled_elsewhere

_READY, _DONE = Standing("ready"), Standing("done")
_BACKLOG = Standing("backlog", (Obstacle("backlog"),))
_FAILED = Standing("failed", (Obstacle("failed"),))


class Readiness:
    """A view of one moment. Needs count as done only once the tick is in this copy."""

    def __init__(self, plan: Plan, claims: Claims, other_copies: Mapping[str, Plan]) -> None:
        self.plan = plan
        self.claims = claims.held
        """The live claims, by task id."""
        self.held_by = claims.of
        self._other_copies = other_copies
        self._settled_elsewhere = settled_elsewhere(plan, other_copies, claims.folder)
        self._rivals = plan.derived(dependencies.rivals)

    @classmethod
    def of(cls, file: PlanFile) -> Readiness:
        """Takes no lock. Claims are read first: a finished task is ticked before its claim ends."""
        file.renew_claims()
        folder = file.state()
        folder.check_format()
        claims = Claims(folder, file.clock())
        plan = file.load()
        return cls(plan, claims.on(plan, file.location), file.other_copies(folder, plan))

    def standing(self, task: Task) -> Standing:
        if own := self.own_standing(task):
            return own
        obstacles = tuple(self._obstacles(task))
        return Standing("waiting", obstacles) if obstacles else _READY

    def ready(self, section: Section) -> list[Task]:
        """Best first: by expected value for each unit of cost, and in the file's order among equals."""
        return [
            task
            for task in self.plan.derived(_unblocked, section.first, section.stop)
            if not self.own_standing(task) and not (task.id in self._rivals and any(self.ruled_out_by(task)))
        ]

    def own_standing(self, task: Task) -> Standing | None:
        """What keeps a task from being started whatever happens to the others."""
        mark = task.item.mark
        if mark in DONE_MARKS:
            return _DONE
        if mark is None:
            return _BACKLOG
        if claim := self.claims.get(task.id):
            return Standing("claimed", (Obstacle("claimed", detail=claim.agent),), claim)
        if task.item.markers.status:
            return _FAILED
        for path, twin in self._settled_elsewhere.get(task.id, ()):
            if twin.failed:
                return Standing("failed", (Obstacle("failed", worktree=os.path.dirname(path)),))
            return Standing("waiting", (Obstacle("unmerged", worktree=os.path.dirname(path)),))
        return None

    def ruled_out_by(self, task: Task) -> Iterator[Obstacle]:
        for id in dict.fromkeys(self._rivals.get(task.id, ())):
            rival = self.plan.by_id.get(id)
            if (rival and rival.done) or any(twin.done for _, twin in self._settled_elsewhere.get(id, ())):
                yield Obstacle("rival", id, cause=Obstacle("done"))
            elif id in self.claims:
                yield Obstacle("rival", id, cause=Obstacle("claimed", detail=self.claims[id].agent))

    def notes(self, task: Task) -> list[str]:
        """The lines under a task, in this copy and in the others."""
        notes = self.plan.notes(task)
        for plan in self._other_copies.values():
            if twin := counterpart(task, self.plan, plan):
                notes += plan.notes(twin)
        return list(dict.fromkeys(notes))

    def _obstacles(self, task: Task) -> Iterator[Obstacle]:
        yield from (self._need(id, task) for id in open_needs(self.plan, task))
        yield from (Obstacle("nested", id) for id in open_nested(self.plan, task))
        yield from self.ruled_out_by(task)
        yield from (Obstacle("bad marker", detail=str(fault)) for fault in dependencies.unreadable(task))

    def _need(self, id: str, dependant: Task) -> Obstacle:
        need = self.plan.by_id.get(id)
        if need is None:
            return Obstacle("unknown", id)
        if standing := self.own_standing(need):
            return Obstacle("need", id, cause=standing.obstacles[0])
        return Obstacle("need", id, detail="" if need.section is dependant.section else need.section.id)


def open_needs(plan: Plan, task: Task) -> list[str]:
    done = plan.derived(_done_ids)
    return [id for id in plan.derived(dependencies.needs).get(task.id, ()) if id not in done]


def open_nested(plan: Plan, task: Task) -> list[str]:
    return plan.derived(_open_inside).get(task.id, [])


def _unblocked(plan: Plan, first: int, stop: int) -> list[Task]:
    """The open tasks in this range of entries that wait for no other, best first."""
    inside, done = plan.derived(_open_inside), plan.derived(_done_ids)
    needs = plan.derived(dependencies.needs)
    found = [
        plan.entries.at(position)
        for position, id in enumerate(plan.ids[first:stop], first)
        if id not in done and id not in inside and done.issuperset(needs.get(id, ()))
    ]
    return sorted((task for task in found if not dependencies.unreadable(task)), key=_rate, reverse=True)


def _done_ids(plan: Plan) -> set[str]:
    return {id for id, item in zip(plan.ids, plan.entries.items, strict=True) if item.mark in DONE_MARKS}


def _rate(task: Task) -> float:
    markers = task.item.markers
    return markers.value * markers.chance / markers.cost if markers.cost else math.inf


def _open_inside(plan: Plan) -> dict[str, list[str]]:
    """For each task, the open tasks nested in it, without those nested in them in turn."""
    found: dict[str, list[str]] = {}
    for task in plan.entries.where(attrgetter("parent")):
        if not task.done:
            holder = task.parent
            while holder and holder.done:
                holder = holder.parent
            if holder:
                found.setdefault(holder.id, []).append(task.id)
    return found
