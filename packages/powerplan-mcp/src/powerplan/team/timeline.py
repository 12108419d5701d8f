"""The open work of a plan as a scheduling request."""

from __future__ import annotations

import re
from typing import Any

from powerplan.plan.model import Plan, Task
from powerplan.plan.order.boxes import Box
from powerplan.plan.order.files import HeldFiles, files_of
from powerplan.team.network import Network
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope
from powerplan.team.turns import in_turns

_DURATION = re.compile(rb"(?i)\[cost ?: ?[0-9.]+ ?[mhd]")
_LEAST_LEFT = 0.1
"""Of its estimate, for a task that is overdue."""


def is_in_hours(plan: Plan) -> bool:
    """Whether its costs are durations."""
    return bool(_DURATION.search(plan.data))


class Workload:
    def __init__(self, readiness: Readiness, scope: Scope, *, by_iteration: bool = False) -> None:
        """`by_iteration` is the order of plain claims and of a run. Without it, any ready task may start."""
        self._readiness = readiness
        self.scope = scope
        self._by_iteration = by_iteration
        order = readiness.order
        self.is_in_hours = is_in_hours(readiness.plan)
        self._claims = {
            box.position: claim
            for box in readiness.claimed_boxes()
            if not (claim := readiness.claims[readiness.plan.ids[box.position]]).reserved
        }
        self.losers = self._lesser_rivals()
        """Of two tasks that exclude each other, the one that is not counted."""
        self._network = Network(readiness, self._counts)
        boxes = (order.boxes.at.get(node) for node in self._network.needs)
        self.boxes = [box for box in boxes if box and box.role != "container" and not self._is_over(box)]
        claimed = [box for box in self.boxes if box.position in self._claims]
        oldest: dict[str, Box] = {}
        for box in sorted(claimed, key=lambda box: self._claims[box.position].since):
            oldest.setdefault(self._claims[box.position].agent, box)
        self.running = {box.position: box for box in oldest.values()}
        """An agent does one task at a time, so its later claims have not begun."""

    def request(self, agents: int | None) -> dict[str, Any]:
        name = self._network.name
        costs = {box.position: self.time_left(box) for box in self.boxes}
        turns = in_turns(self._readiness, self._network, self._claims) if self._by_iteration else {}
        by_name = dict.fromkeys(turns, 0.0) | {name(node): costs.get(node, 0) for node in self._network.needs}
        waits = [{"task": task, "requires": need} for task, needs in turns.items() for need in needs]
        return {
            "tasks": [{"id": id, "cost": cost} for id, cost in by_name.items()],
            "prerequisites": self._network.prerequisites() + waits,
            "agents": agents and max(agents, len(self.running)),
            "running": [name(position) for position in self.running if costs[position]],
            "resources": self._resources(),
        }

    def time_left(self, box: Box) -> float:
        cost, claim = self._readiness.order.ranking.cost(box), self._claims.get(box.position)
        if claim is None or box.position not in self.running or not self.is_in_hours:
            return cost
        minutes, spent = cost * 60, (self._readiness.record.now - claim.since) / 60
        return max(round(max(minutes - spent, minutes * _LEAST_LEFT)), 1) / 60

    def agent_for(self, box: Box) -> str | None:
        """Whoever holds it, or it is meant for."""
        claim = self._claims.get(box.position)
        return claim.agent if claim else box.assignee

    def _counts(self, box: Box) -> bool:
        if box.position in self._claims or self._is_over(box) or box.position in self.losers:
            return True
        standing = self._readiness.own_standing(box)
        is_free = standing is None or standing.claim is not None
        return self.scope.offers(box) and is_free and not self._needs_a_person(box)

    def _needs_a_person(self, box: Box) -> bool:
        has_stuck_parent = box.parent and self._readiness.standing(self._task(box)).involves("parent")
        return box.is_for_person or bool(has_stuck_parent)

    def _task(self, box: Box) -> Task:
        return box.task

    def _is_over(self, box: Box) -> bool:
        """It takes no more time: it only has to land or be merged, or its rival will close it."""
        held = self._readiness.survey.held.get(box.position)
        return box.position in self.losers or bool(held and (held.awaits_merge or held.involves("queued")))

    def _lesser_rivals(self) -> set[int]:
        order = self._readiness.order
        boxes = [box for each in order.rivals if (box := order.boxes.at.get(each)) and box.role == "work"]
        losers: set[int] = set()
        for box in sorted(
            boxes, key=lambda box: (box.position not in self._claims, -(box.item.markers.value or 0))
        ):
            if box.position not in losers:
                losers.update(order.rivals[box.position])
        return losers.intersection(box.position for box in boxes) - self._claims.keys()

    def _resources(self) -> list[dict[str, Any]]:
        """One for each file that several tasks name, and for each agent that has several to do."""
        users: dict[str, set[int]] = {}
        index = HeldFiles()
        for box in self.boxes:
            for path in files_of(self._readiness.plan, self._task(box)):
                users.setdefault(path.casefold(), set()).add(box.position)
        paths = list(users)
        groups = [users[path] for path in paths]
        for nth, path in enumerate(paths):
            groups += [users[path] | users[paths[other]] for other in index.overlapping(path)]
            index.add([path], nth)
        meant_for: dict[str | None, set[int]] = {}
        for box in self.boxes:
            meant_for.setdefault(self.agent_for(box), set()).add(box.position)
        groups += [group for agent, group in meant_for.items() if agent]
        # Tasks that were claimed by force share a file already.
        apart = (sorted(group - set(sorted(group & self.running.keys())[1:])) for group in groups)
        return [
            {"id": f"resource {nth}", "capacity": 1, "tasks": list(map(self._network.name, group))}
            for nth, group in enumerate(dict.fromkeys(tuple(each) for each in apart if len(each) > 1))
        ]
