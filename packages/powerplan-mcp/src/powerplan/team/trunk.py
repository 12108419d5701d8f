"""Judging tasks as the trunk has them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from planwork_core.git import refs
from powerplan.identity.following import TaskChanges, follow
from powerplan.identity.names import name_of
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.outline import Outline
from powerplan.plan.order.solved import order_of
from powerplan.plan.order.written import heading_edges, needs_of
from powerplan.plan.parse import parse
from powerplan.storage.record.view import RecordView
from powerplan.storage.state_folder import seen_ref
from powerplan.team.history import History
from powerplan.team.repository import Copy, Repository


class Trunk(NamedTuple):
    name: str
    tip: str
    plan: Plan
    """As its checkout has it, if that can be seen; else as committed."""
    base: Plan | None
    """Where this checkout and the trunk parted."""


class TrunkChange(NamedTuple):
    what: str
    """`removed`, `dropped`, `deferred`, `finished`, `failed` or `need`."""
    need: str = ""


def trunks(repository: Repository, record: RecordView, copies: list[Copy], name: str) -> Iterator[Trunk]:
    """The local trunk, unless it is checked out here; and the remote's, if the record is shared."""
    versions = []
    if record.head.branch != name and (tip := repository.branch_tip(name)):
        checked_out = (each.plan for each in copies if refs.head_of(each.checkout).branch == name)
        versions.append((tip, next(checked_out, None)))
    if record.sharing and (tip := refs.tip(repository.checkout, seen_ref(record.folder.key, "trunk"))):
        versions.append((tip, None))
    own = record.plan
    for tip, uncommitted in versions:
        plan = uncommitted or repository.plan_at(tip, own)
        if plan is None and repository.has_deleted_plan(tip):
            plan = repository.remembered("deleted plan", lambda: parse(b""))
        if plan:
            base = repository.merge_base(record.head.commit, tip) if plan.data != own.data else None
            yield Trunk(name, tip, plan, repository.plan_at(base, own))


def compared(repository: Repository, record: RecordView, trunk: Trunk) -> Comparison:
    assert trunk.base
    comparison = record.plan.derived(Comparison, trunk.base, trunk.plan)
    # Only the trunk's history shows a task that a squash took there, and that was removed since.
    own = [task for task in comparison.added_here if task.is_open and task.id not in trunk.plan.by_id]
    if own and repository.merge_base(record.head.commit, trunk.tip) != trunk.tip:
        for task in History(repository, record).once_on(trunk.tip, own):
            comparison.verdicts[task] = TrunkChange("removed")
    return comparison


class Comparison:
    """This copy and the trunk's, through the version that both come from. For `plan.derived`."""

    def __init__(self, own: Plan, base: Plan, trunk: Plan) -> None:
        self.ours: TaskChanges = follow(base, own)
        self.theirs: TaskChanges = follow(base, trunk)
        on_trunk = set(map(name_of, self.theirs.added))
        self.added_here = {task for task in self.ours.added if name_of(task) not in on_trunk}
        self.verdicts: dict[Task, TrunkChange] = {}
        """For the open tasks here that the trunk has moved on from."""
        self.verdicts_on_ticked: dict[Task, TrunkChange] = {}
        """The same for the ticked ones, which matters once they are reopened."""
        for was, theirs in self.theirs.became.items():
            task = self.ours.became[was] if was in self.ours.became else own.by_id.get(was.id)
            if task and task.mark and (verdict := _verdict(own, task, was, theirs)):
                (self.verdicts if task.is_open else self.verdicts_on_ticked)[task] = verdict
        # After a squash, the same task is new on both sides.
        added = {name_of(task): task for task in self.ours.added if task.is_open}
        for theirs in self.theirs.added:
            if (task := added.get(name_of(theirs))) and (verdict := _verdict(own, task, task, theirs)):
                self.verdicts[task] = verdict
        self._judge_headings(own, base, trunk)

    def _judge_headings(self, own: Plan, base: Plan, trunk: Plan) -> None:
        known = {edge[:2] for plan in (own, base) for edge in heading_edges(plan)}
        for edge in heading_edges(trunk):
            if edge[:2] not in known and not _is_met(own, edge.target):
                for part in (each for phase in Outline(own).namesakes(edge.task) for each in phase.walk()):
                    for task in own.entries[part.first : part.stop]:
                        self.verdicts.setdefault(task, TrunkChange("need", edge.target))


def _verdict(own: Plan, task: Task, was: Task, theirs: Task | None) -> TrunkChange | None:
    if theirs is None:
        return TrunkChange("removed")
    changes = {
        "finished": (theirs.done, was.done),
        "failed": (theirs.failed, was.failed),
        "dropped": (theirs.item.dropped, was.item.dropped),
        "deferred": (_is_put_off(theirs), _is_put_off(was)),
    }
    for what, (now, then) in changes.items():
        if now and not then:
            return TrunkChange(what)
    new_needs = (
        each for each in needs_of(own, theirs.markers) if each not in was.markers.needs + task.markers.needs
    )
    return next((TrunkChange("need", need) for need in new_needs if not _is_met(own, need)), None)


def _is_put_off(task: Task) -> bool:
    return task.mark is None or task.section.heading.aside in ("backlog", "parked")


def _is_met(plan: Plan, need: str) -> bool:
    if task := plan.by_id.get(need):
        return task.done
    order = order_of(plan)
    parts = [each for phase in order.outline.namesakes(need) for each in phase.walk()]
    return bool(parts) and not any(box.role == "work" and box.part in parts for box in order.open_boxes)
