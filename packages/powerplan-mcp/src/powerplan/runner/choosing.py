"""Which new task a run takes next, within its limits, and what that task stands on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from powerplan.landing.queue import Candidate
from powerplan.plan.model import Task
from powerplan.plan.order.files import HeldFiles, files_of
from powerplan.runner.following import Moment
from powerplan.runner.options import RunOptions
from powerplan.runner.policy.stages import with_their_needs
from powerplan.team.batches import Batch, Batches
from powerplan.team.budget import advise
from powerplan.team.caution import Caution
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope


class NextBatch(NamedTuple):
    batch: Batch
    needs: list[Candidate]
    """Those of the queue that it stands on."""


class Chooser:
    def __init__(self, options: RunOptions, moment: Moment) -> None:
        self._options = options
        self._spent = 0.0
        self._begun: set[str] = set()
        self._worth_doing: set[str] | None = None
        readiness = moment.readiness
        caution = Caution(readiness, any_order=options.any_order)
        self.guesses = caution.guesses(self.scope(readiness))
        silent = (readiness.plan.by_id[id] for id in caution.silent_ids(self.scope(readiness)))
        self._one_at_a_time = {moment.keys.key(task): task.id for task in silent}

    @property
    def is_at_its_limit(self) -> bool:
        most = self._options.max_tasks
        return self._worth_doing == set() or (most is not None and len(self._begun) >= most)

    def scope(self, readiness: Readiness) -> Scope:
        return readiness.scope(self._options.version or "all")

    def plan_budget(self, moment: Moment, queue: list[Candidate]) -> None:
        """A solve leaves out all that waits for a claim, so call this only while no agent works."""
        if self._options.budget is not None:
            readiness, left = _after(moment, queue), max(self._options.budget - self._spent, 0)
            advice = advise(readiness, self.scope(readiness), left)
            self._worth_doing = set(advice.plan["execution_order"])

    def foresee(self, moment: Moment, stored: list[Candidate]) -> list[Batch]:
        """The new batches of a run in which nothing fails."""
        trial, readiness = Chooser(self._options, moment), _after(moment, stored)
        trial.plan_budget(moment, stored)
        batches = []
        for batch in Batches(readiness, by_phase=self._options.by_phase).ahead(self.scope(readiness)):
            if trial._is_wanted(batch.tasks[0].id) and trial.fits(moment, batch.tasks, is_new=True):
                trial.begin(moment, batch.tasks, is_new=True)
                batches.append(batch)
        return batches

    def best(
        self, moment: Moment, queue: list[Candidate], set_aside: set[str], *, is_alone: bool, ahead: int
    ) -> NextBatch | None:
        """`set_aside` has the keys of tasks not to take. `is_alone` says that no agent is at work."""
        readiness = _after(moment, queue)
        batches = Batches(readiness, by_phase=self._options.by_phase)
        unqueued = self._next_in_silent_lists(moment, queue)
        seen: set[int] = set()
        for task in self._ready(readiness, is_alone):
            if task.position in seen or not self._is_wanted(task.id):
                continue
            key = moment.keys.key(moment.saved.entries[task.position])
            if key in self._one_at_a_time and key != unqueued:
                continue
            batch = batches.around(task)
            batch = batch._replace(tasks=[moment.saved.entries[each.position] for each in batch.tasks])
            seen.update(each.position for each in batch.tasks)
            is_free = set_aside.isdisjoint(map(moment.keys.key, batch.tasks))
            if (batch.is_whole or is_alone) and is_free and self.fits(moment, batch.tasks, is_new=True):
                needs = with_their_needs(self._stands_on(moment, batch.tasks, queue), queue)
                if len(needs) <= ahead:
                    return NextBatch(batch, needs)
        return None

    def fits(self, moment: Moment, tasks: list[Task], *, is_new: bool) -> bool:
        most, budget = self._options.max_tasks, self._options.budget
        if is_new and most is not None and len(self._begun | {tasks[0].id}) > most:
            return False
        return budget is None or round(self._spent + _cost(moment.readiness, tasks), 6) <= round(budget, 6)

    def begin(self, moment: Moment, tasks: list[Task], *, is_new: bool) -> None:
        """Every attempt spends the cost."""
        self._spent += _cost(moment.readiness, tasks)
        if is_new:
            self._begun.add(tasks[0].id)

    def _ready(self, readiness: Readiness, is_alone: bool) -> Iterator[Task]:
        """A later version starts only when nothing more can be done in this one."""
        first = readiness.scope(self._options.version)
        yield from readiness.each_ready(first)
        if not first.is_named and (is_alone or first.section.kind != "iteration"):
            yield from readiness.each_ready(self.scope(readiness))

    def _is_wanted(self, id: str) -> bool:
        return self._worth_doing is None or id in self._worth_doing

    def _next_in_silent_lists(self, moment: Moment, queue: list[Candidate]) -> str | None:
        """The only one of them that may start."""
        queued = {key for each in queue for key in each.keys}
        for key, id in self._one_at_a_time.items():
            is_passed_over = not self._is_wanted(id) and id not in self._begun
            if not (key in queued or is_passed_over or moment.is_over(key)):
                return key
        return None

    def _stands_on(self, moment: Moment, tasks: list[Task], queue: list[Candidate]) -> Iterator[str]:
        """The keys of the queued tasks that come before these, by the order or in some other way."""
        waited_for = set(moment.waited_for(tasks)) if queue else set()
        files = HeldFiles()
        for task in tasks:
            files.add(files_of(moment.saved, task), task.position)
        is_silent = moment.keys.key(tasks[0]) in self._one_at_a_time
        for key in (key for each in queue for key in each.keys):
            for other in moment.tasks([key]):
                is_earlier_version = (
                    other.section.kind == "iteration" and other.section.stop <= tasks[0].position
                )
                if (
                    key in waited_for
                    or is_earlier_version
                    or (is_silent and key in self._one_at_a_time)
                    or files.clash(files_of(moment.saved, other))
                ):
                    yield key


def _after(moment: Moment, queue: list[Candidate]) -> Readiness:
    return moment.after(key for each in queue for key in each.keys) if queue else moment.readiness


def _cost(readiness: Readiness, tasks: list[Task]) -> float:
    boxes = filter(None, (readiness.order.boxes.at.get(task.position) for task in tasks))
    return sum(readiness.order.ranking.cost(box) for box in boxes)
