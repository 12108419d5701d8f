"""Where each task stands, given the plan's order and what the team has done."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache, partial

from powerplan.edits.draft import Draft
from powerplan.markdown.markers import MarkerFault
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.order.boxes import GIVEN_UP, Box
from powerplan.plan.order.files import HeldFiles, files_of
from powerplan.plan.order.graph import STRENGTH, WRITTEN, Link
from powerplan.plan.order.solved import Order, order_of
from powerplan.plan.order.written import unreadable
from powerplan.storage.plan_file import PlanFile
from powerplan.team.questions import open_questions
from powerplan.team.reconciling import surveyed
from powerplan.team.scope import Scope, scope_of
from powerplan.team.standing import Obstacle, Standing
from powerplan.team.survey import Survey

_READY, _DONE = Standing("ready"), Standing("done")
_AT_THE_ROOT = (
    "asked",
    "for",
    "failed",
    "started",
    "dropped",
    "trunk failed",
    "branch gone",
    "put away",
    "erased",
)
"""These end only when a person steps in, so all that waits behind them names them."""


class Readiness:
    """A view of one moment. Needs count as done only once the tick is in this copy."""

    def __init__(
        self,
        survey: Survey,
        agent: str | None,
        *,
        unattended: bool = False,
        assumed_done: Collection[Task] = (),
    ) -> None:
        """It is as if the tasks in `assumed_done` were ticked. Every task keeps its position."""
        done = {task.position for task in assumed_done}
        self.survey = survey
        self.plan = _with_ticks(survey.plan, frozenset(assumed_done)) if done else survey.plan
        self.record = survey.record
        self._reopened = survey.reopened - done
        self._is_unattended = unattended
        self.claims = survey.record.claims
        """The live claims, by task id."""
        self._held = dict(survey.held)
        self._agent = agent
        self.questions = open_questions(survey)
        for position, question in self.questions.items():
            held = self._held.get(position)
            if held is None or held.claim or held.involves("queued"):
                self._held[position] = Standing("waiting", (Obstacle("asked", detail=question.text[:200]),))
        self._own_steps = []
        for id, claim in self.claims.items():
            position = self.plan.by_id[id].position
            if claim.reserved and claim.agent == agent and self._held[position].claim:
                del self._held[position]
                self._own_steps.append(position)
        for position in done:
            self._held.pop(position, None)

    @classmethod
    def of(cls, file: PlanFile, *, unattended: bool = False) -> Readiness:
        """It waits for no writer and no network."""
        return cls(file.with_record(partial(surveyed, file)), file.agent, unattended=unattended)

    @cached_property
    def order(self) -> Order:
        return order_of(self.plan, self._reopened, unattended=self._is_unattended)

    def assuming(self, done: Collection[Task]) -> Readiness:
        return Readiness(self.survey, self._agent, unattended=self._is_unattended, assumed_done=done)

    def scope(self, version: str | None) -> Scope:
        return scope_of(self.plan, self.order, version)

    def ready(self, scope: Scope | Section) -> list[Task]:
        """Best first."""
        return list(self.each_ready(scope if isinstance(scope, Scope) else Scope(scope, is_named=True)))

    def each_ready(self, scope: Scope) -> Iterator[Task]:
        rivals = self.order.rivals
        for box in self._ranked():
            if (
                box.position in self._held
                or self._has_failed(box)
                or not (scope.offers(box) or (box.position in self._own_steps and not scope.is_named))
            ):
                continue
            may_clash = box.assignee or box.parent or box.position in rivals or self._held_files
            if not (may_clash and any(self._clashes(box))):
                yield box.task

    def standing(self, task: Task) -> Standing:
        box = self.order.box(task)
        if box is None:
            return _DONE
        own = self.own_standing(box)
        if own and not (own.state == "backlog" and box.role != "checklist" and task.mark):
            return own
        obstacles = (*self._waits(box), *self._clashes(box))
        if own:
            return own._replace(obstacles=own.obstacles + obstacles)
        return Standing("waiting", obstacles) if obstacles else _READY

    def own_standing(self, box: Box) -> Standing | None:
        """What keeps a task from being started whatever happens to the others."""
        role = box.role
        if role == "done" or box.position in self.order.passed:
            return _DONE
        if box.position in self._held:
            return self._held[box.position]
        if self._has_failed(box) and box.item.mark and role not in GIVEN_UP:
            return Standing("failed", (Obstacle("failed"),))
        if role in ("work", "container"):
            return None
        if role in GIVEN_UP:
            return Standing("dropped", (self._why_given_up(box),))
        if role in ("checklist", "leftover"):
            return Standing("backlog", (Obstacle(role, self.plan.ids[box.owner.position]),))
        heading = box.part.aside[1] if box.part.aside else box.part
        return Standing(
            "backlog", (Obstacle(role, heading.name, detail=box.item.mark or "", line=heading.line),)
        )

    def for_people(self) -> list[int]:
        """The positions of the open tasks that are marked `[for: human]`."""
        return [box.position for box in self.order.open_boxes if box.role == "work" and box.is_for_person]

    def unmerged(self) -> list[Task]:
        """Finished elsewhere and not merged here; or finished here, on a branch, and not yet on the trunk."""
        record = self.record
        positions = {at for at, standing in self._held.items() if standing.involves("unmerged")}
        if self.survey.trunk_name not in (None, record.head.branch):
            for key, entry in record.ledger.entries.items():
                is_own = entry.kind == "finished" and entry.outcome and record.is_here(entry.outcome)
                if is_own and not entry.is_on_trunk and (task := record.find(key)):
                    positions.add(task.position)
        return [self.plan.entries[position] for position in sorted(positions)]

    def claimed_boxes(self) -> list[Box]:
        boxes = (self.order.boxes.at.get(position) for position, held in self._held.items() if held.claim)
        return [box for box in boxes if box]

    def _ranked(self) -> list[Box]:
        """The steps kept for the caller go first, and what another agent let lapse goes last."""
        ranked, lapsed = self.order.ranked, self.survey.lapsed
        if not (lapsed or self._own_steps):
            return ranked
        return sorted(ranked, key=lambda box: (box.position not in self._own_steps, box.position in lapsed))

    def _has_failed(self, box: Box) -> bool:
        return box.item.markers.status == "failed" and box.position not in self.survey.reopened

    def is_free_to_plan(self, box: Box) -> bool:
        """Whether only other open tasks stand between it and being done."""
        return self.own_standing(box) is None and not any(each.kind != "file" for each in self._clashes(box))

    def _why_given_up(self, box: Box) -> Obstacle:
        for rival in self.order.rivals.get(box.position, ()):
            if self.order.boxes.is_done(rival):
                return Obstacle("rival", self.plan.ids[rival], cause=Obstacle("done"))
        if box.parent and not box.item.dropped:
            return Obstacle(
                "parent", self.plan.ids[box.parent.position], cause=self._why_given_up(box.parent)
            )
        return Obstacle("dropped")

    def _waits(self, box: Box) -> Iterator[Obstacle]:
        """All that is written, else the nearest of what is implied; then what is at the root."""
        order = self.order
        links = list(order.open_links(box.position))
        if not links:
            return
        if box.position in self._knotted:
            yield Obstacle("cycle", detail=self._knotted[box.position])
        written = [link for link in links if STRENGTH[link.source] == WRITTEN]
        nearest = sorted(written, key=lambda link: link.source == "nesting") or links[:1]
        obstacles = [self._obstacle(box, link) for link in nearest]
        yield from obstacles
        root = self._roots.get(box.position)
        if root and all(each.task != root.task for each in obstacles):
            yield root

    def _obstacle(self, box: Box, link: Link) -> Obstacle:
        order = self.order
        node = order.nearest(link.target)
        name, other = order.name(node), order.boxes.at.get(node)
        gate = order.graph.gates.get(node)
        if gate and gate.kind == "unknown" and gate.part:
            faults: list[MarkerFault] = unreadable(box.item.markers) or unreadable(gate.part.heading.markers)
            return Obstacle(
                "bad marker", detail=str(faults[0]) if faults else f"{name.strip()} is no marker."
            )
        if link.source == "nesting":
            return Obstacle("nested", name, source=link.source)
        standing = self.own_standing(other) if other else None
        cause = standing.obstacles[0] if standing and standing.obstacles else None
        if link.source != "marker":
            return Obstacle(
                "after", name, source=link.source, line=link.line or order.line(node), cause=cause
            )
        detail = "no such task" if gate and gate.kind == "unknown" else ""
        if name in self.plan.foreign:
            detail = self.plan.foreign[name].detail
        if other and other.part.section is not box.part.section:
            detail = f"in {other.part.section.id}"
        return Obstacle("need", name, detail=detail, source=link.source, line=link.line, cause=cause)

    def _clashes(self, box: Box) -> Iterator[Obstacle]:
        """What others hold or have done that rules it out."""
        ids = self.plan.ids
        yield from self._rivals_taken(box)
        if box.assignee and (box.assignee != self._agent or box.is_for_person):
            yield Obstacle("for", detail="a person" if box.is_for_person else box.assignee)
        holder = box.parent
        while holder:
            own = self.own_standing(holder)
            if own and (own.state == "failed" or own.involves("asked")):
                cause: Obstacle | None = own.obstacles[0]
            else:
                cause = next(self._rivals_taken(holder), None)
            if cause:
                yield Obstacle("parent", ids[holder.position], cause=cause)
            holder = holder.parent
        if self._held_files and box.role != "container":
            clash = self._held_files.clash(files_of(self.plan, self.plan.entries[box.position]))
            if clash and clash[1] != box.position:
                yield Obstacle(
                    "file", ids[clash[1]], detail=clash[0], cause=self._held[clash[1]].obstacles[0]
                )

    def _rivals_taken(self, box: Box) -> Iterator[Obstacle]:
        for rival in self.order.rivals.get(box.position, ()):
            held = self._held.get(rival)
            if held and (held.claim or held.is_finished_elsewhere):
                cause = held.obstacles[0] if held.claim else Obstacle("done")
                yield Obstacle("rival", self.plan.ids[rival], cause=cause)

    @cached_property
    def _held_files(self) -> HeldFiles:
        held = HeldFiles()
        for position, standing in self._held.items():
            if standing.claim and not standing.claim.reserved:
                held.add(files_of(self.plan, self.plan.entries[position]), position)
        return held

    @cached_property
    def _knotted(self) -> dict[int, str]:
        cycles = ((knot, self.order.cycle_in(knot)) for knot in self.order.knots)
        return {node: cycle for knot, cycle in cycles for node in knot}

    @cached_property
    def _roots(self) -> dict[int, Obstacle]:
        """For each node behind one, the first task that only a person can get going again."""
        order = self.order
        found: dict[int, Obstacle] = {}
        for position in sorted({*order.stalled, *self._held, *self.for_people()}):
            box = order.boxes.at.get(position)
            standing = self.own_standing(box) if box else None
            if box and not standing and box.is_for_person and (box.sign or box.item.markers.assignee):
                standing = Standing("waiting", (Obstacle("for", detail="a person"),))
            if standing and standing.obstacles and standing.obstacles[0].kind in _AT_THE_ROOT:
                root = Obstacle("root", self.plan.ids[position], cause=standing.obstacles[0])
                queue = [position]
                for node in queue:
                    behind = [each for each in order.waiters.get(node, ()) if each not in found]
                    found |= dict.fromkeys(behind, root)
                    queue += behind
        return found


@lru_cache(maxsize=2)
def _with_ticks(plan: Plan, tasks: frozenset[Task]) -> Plan:
    """The plan with these ticked. A run asks several times, and the same object has its order already."""
    draft = Draft(plan)
    for task in tasks:
        draft.rewrite(task, draft.line(task)._replace(mark="x"))
    return draft.finish().after.linked(plan.past, plan.foreign)
