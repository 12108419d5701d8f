"""What holds tasks back from beyond this copy of the plan: the record, other copies and the trunk."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from powerplan.identity.names import id_in, name_of
from powerplan.plan.model import Plan, Task
from powerplan.storage.outside.losses import missing_in
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record import ticks
from powerplan.storage.record.entry import Entry
from powerplan.storage.record.events import Event, Failure, Lapse, Settlement
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.record.view import RecordView
from powerplan.team.repository import Copy, Repository
from powerplan.team.standing import Obstacle, Standing, State
from powerplan.team.trunk import Comparison, Trunk, compared, trunks


class Survey:
    """It changes nothing. `reconciling.surveyed` makes one, and adds to the record's view what it shows."""

    def __init__(self, file: PlanFile, record: RecordView) -> None:
        self.record = record
        self.plan = plan = record.plan
        is_usable = record.folder.checkout and not any(plan.conflict_lines())
        self.repository = repository = Repository.of(file, record.folder) if is_usable else None
        self.copies: list[Copy] = []
        self.trunk_name: str | None = None
        self.trunk_tip: str | None = None
        self.trunks: list[Trunk] = []
        self.comparisons: list[tuple[Trunk, Comparison]] = []
        self._ticks_found: tuple[Ledger | None, dict[Task, tuple[Copy, Task]]] = None, {}
        if repository:
            self.copies = repository.copies(record.folder, plan)
            others = [each.checkout for each in self.copies]
            self.trunk_name = repository.trunk_name(repository.configured_trunk(), others)
        if repository and self.trunk_name:
            self.trunk_tip = repository.branch_tip(self.trunk_name)
            self.trunks = list(trunks(repository, record, self.copies, self.trunk_name))
            self.comparisons = [
                (each, compared(repository, record, each)) for each in self.trunks if each.base
            ]

    @cached_property
    def distinct_copies(self) -> list[Copy]:
        """One for each version that differs from this copy."""
        return list(
            {id(each.plan): each for each in reversed(self.copies) if each.plan is not self.plan}.values()
        )

    @cached_property
    def reopened(self) -> frozenset[int]:
        """The positions of the tasks whose tick or failure here no longer counts."""
        return frozenset(task.position for task in self.old_ticks())

    @cached_property
    def held(self) -> dict[int, Standing]:
        """By position, the tasks that are not offered. A later reason overrules an earlier."""
        held = dict((*self._held_by_ticks_elsewhere(), *self._held_by_record(), *self._held_by_trunk.items()))
        for id, claim in self.record.claims.items():
            obstacle = Obstacle("begun" if claim.reserved else "claimed", detail=claim.agent)
            position = self.plan.by_id[id].position
            if not (claim.reserved and position in held):
                held[position] = Standing("claimed", (obstacle,), claim)
        return held

    @cached_property
    def lapsed(self) -> dict[int, Lapse]:
        return {task.position: lapse for task, entry in self._open_entries if (lapse := entry.lapse)}

    @property
    def behind(self) -> bool:
        """Whether the trunk has changed tasks that are open here."""
        return bool(self._held_by_trunk)

    def entries(self, ids: set[str]) -> Iterator[tuple[Task, Entry]]:
        """Those of these tasks that the record knows."""
        for id in ids & self.record.ledger.by_id.keys():
            position = self.plan.by_id.position(id)
            if position is not None:
                task = self.plan.entries[position]
                yield task, self.record.entry(task)

    def old_ticks(self) -> list[Task]:
        record = self.record
        settled = ((record.find(key), entry.outcome) for key, entry in record.active() if entry.outcome)
        return [task for task, outcome in settled if task and ticks.is_old(task, outcome)]

    def ticks_elsewhere(self) -> dict[Task, tuple[Copy, Task]]:
        """The open tasks that another checkout has ticked by hand, of which the record knows no outcome."""
        record = self.record
        ledger, found = self._ticks_found
        if ledger is record.ledger:
            return found
        found = {}
        renamed = {id_in(name) for pair in record.ledger.keys.items() for name in pair} if self.copies else ()
        for copy in self.distinct_copies:
            settled = copy.plan.derived(settled_ids) if copy.plan else set()
            for id in (settled & self.plan.derived(open_ids)) | settled.intersection(renamed):
                theirs = copy.plan and copy.plan.by_id.get(id)
                task = record.find(name_of(theirs)) if theirs else None
                if theirs and task and task.is_open and not record.entry(task).outcome:
                    found.setdefault(task, (copy, theirs))
        self._ticks_found = record.ledger, found
        return found

    def signer_elsewhere(self, task: Task) -> str | None:
        """Who signed a tick by hand in another worktree; empty if nobody did."""
        found = self.ticks_elsewhere().get(task)
        return (found[1].markers.agent or "") if found else None

    def place_of(self, event: Event) -> str | None:
        """The folder of an event's checkout; its name alone if it cannot be seen. None for this one."""
        if self.record.is_here(event):
            return None
        if not self.record.is_in_this_clone(event):
            return f"another clone's worktree {event.where}" if event.checkout else f"the clone {event.where}"
        return self._roots.get(event.checkout, event.where)

    def twins(self, task: Task) -> Iterator[tuple[Plan, Task]]:
        """The task in each other copy that differs from this one."""
        for _, _, plan in self.distinct_copies:
            if plan and (twin := self.record.find(self.record.task_key(task), plan)):
                yield plan, twin

    @cached_property
    def _roots(self) -> dict[str, str]:
        return {each.checkout.name: str(each.checkout.root) for each in self.copies}

    @cached_property
    def _open_entries(self) -> list[tuple[Task, Entry]]:
        return list(
            self.entries(self.plan.derived(open_ids) | {self.plan.ids[each] for each in self.reopened})
        )

    def _held_by_ticks_elsewhere(self) -> Iterator[tuple[int, Standing]]:
        for task, (copy, theirs) in self.ticks_elsewhere().items():
            obstacle = Obstacle("unmerged" if theirs.done else "failed", worktree=str(copy.checkout.root))
            yield task.position, Standing("waiting" if theirs.done else "failed", (obstacle,))

    def _held_by_record(self) -> Iterator[tuple[int, Standing]]:
        for task, entry in self._open_entries:
            if entry.outcome and entry.kind != "reopened" and not (task.failed and entry.kind == "failed"):
                yield task.position, self._standing(task, entry.outcome)
            elif entry.candidate:
                yield (
                    task.position,
                    Standing("waiting", (Obstacle("queued", detail=entry.candidate.agent or ""),)),
                )

    @cached_property
    def _held_by_trunk(self) -> dict[int, Standing]:
        held = {}
        for trunk, comparison in self.comparisons:
            overruled = comparison.verdicts_on_ticked.items() if self.reopened else ()
            on_old_ticks = [pair for pair in overruled if pair[0].position in self.reopened]
            for task, verdict in (*comparison.verdicts.items(), *on_old_ticks):
                if verdict.what not in ("finished", "failed") or self.record.entry(task).kind != "reopened":
                    obstacle = Obstacle(f"trunk {verdict.what}", verdict.need, detail=trunk.name)
                    state: State = "failed" if verdict.what == "failed" else "waiting"
                    held[task.position] = Standing(state, (obstacle,))
        return held

    def _standing(self, task: Task, outcome: Settlement) -> Standing:
        record, branch, place = self.record, outcome.branch, self.place_of(outcome)
        if isinstance(outcome, Failure):
            return Standing("failed", (Obstacle("failed", worktree=place),))
        kind = "unmerged"
        if any(task.id in change["tasks"] for change in missing_in(record.losses)):
            kind = "erased"
        elif record.is_here(outcome) and branch == record.head.branch:
            kind = "put away"
        elif self.repository and record.is_in_this_clone(outcome):
            is_there = (
                self.repository.branch_tip(branch)
                if branch
                else not record.folder.was_removed(outcome.checkout)
            )
            kind = "unmerged" if is_there else "branch gone"
        return Standing(
            "waiting", (Obstacle(kind, worktree=place, branch=branch, detail=outcome.agent or ""),)
        )


def all_ids(plan: Plan) -> set[str]:
    return set(plan.ids)


def open_ids(plan: Plan) -> set[str]:
    sections = (each for each in plan.sections if each.done < each.total)
    return {task.id for section in sections for task in plan.tasks_in(section) if task.is_open}


def settled_ids(plan: Plan) -> set[str]:
    return {task.id for task in plan.entries if task.done or task.failed}
