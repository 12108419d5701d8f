"""What the run does next, within its limits."""

from __future__ import annotations

from collections.abc import Iterator

from powerplan.operations.next_task import solve
from powerplan.plan.model import Task
from powerplan.runner.options import Options
from powerplan.runner.units import Unit, Units
from powerplan.storage.plan_file import PlanFile
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope


class Chooser:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.set_aside: set[str] = set()
        """The ids of the tasks that this run has given up on."""
        self.spent = 0.0
        self._begun: set[str] = set()
        self._units_begun = 0
        self._worth_doing: set[str] | None = None

    @property
    def is_at_its_limit(self) -> bool:
        most = self._options.max_tasks
        return self._worth_doing == set() or (most is not None and self._units_begun >= most)

    def scope(self, readiness: Readiness) -> Scope:
        return readiness.scope(self._options.version or "all")

    def plan_budget(self, file: PlanFile, *, is_alone: bool) -> None:
        """A solve leaves out all that waits for a claim, so the last one stands while the team is busy."""
        if self._options.budget is not None and is_alone:
            readiness, left = Readiness.of(file), max(self._options.budget - self.spent, 0)
            self._worth_doing = set(
                solve(readiness, self.scope(readiness), left, None).advice.plan["execution_order"]
            )

    def foresee(self, file: PlanFile) -> list[Unit]:
        """The landings of a run in which nothing fails."""
        self.plan_budget(file, is_alone=True)
        readiness = Readiness.of(file)
        units = []
        for unit in Units(readiness, by_phase=self._options.by_phase).ahead(self.scope(readiness)):
            if self._is_wanted(unit.tasks[0]) and self._fits(readiness, unit):
                self.begin(readiness, unit)
                units.append(unit)
        return units

    def best(self, readiness: Readiness, under_way: list[Unit]) -> Unit | None:
        """An attempt gives its claims back a moment before it is counted, so its tasks are passed over."""
        is_alone = not under_way
        passed_over = self.set_aside.union(task.id for unit in under_way for task in unit.tasks)
        units = Units(readiness, by_phase=self._options.by_phase)
        seen = set(passed_over)
        for task in self._ready(readiness, is_alone):
            if task.id not in seen and self._is_wanted(task):
                unit = units.around(task)
                ids = [each.id for each in unit.tasks]
                can_start = (unit.is_whole or is_alone) and passed_over.isdisjoint(ids)
                if can_start and self._fits(readiness, unit):
                    return unit
                seen.update(ids)
        return None

    def begin(self, readiness: Readiness, unit: Unit) -> None:
        """Every attempt spends the cost."""
        self.spent += cost_of(readiness, unit)
        if unit.tasks[0].id not in self._begun:
            self._units_begun += 1
        self._begun.update(task.id for task in unit.tasks)

    def _ready(self, readiness: Readiness, is_alone: bool) -> Iterator[Task]:
        """A later version starts only when nothing more can be done in this one."""
        first = readiness.scope(self._options.version)
        yield from readiness.each_ready(first)
        if not first.is_named and (is_alone or first.section.kind != "iteration"):
            yield from readiness.each_ready(self.scope(readiness))

    def _is_wanted(self, task: Task) -> bool:
        return self._worth_doing is None or task.id in self._worth_doing

    def _fits(self, readiness: Readiness, unit: Unit) -> bool:
        most, budget = self._options.max_tasks, self._options.budget
        if most is not None and self._units_begun >= most and unit.tasks[0].id not in self._begun:
            return False
        return budget is None or round(self.spent + cost_of(readiness, unit), 6) <= round(budget, 6)


def cost_of(readiness: Readiness, unit: Unit) -> float:
    order = readiness.order
    return sum(order.ranking.cost(order.boxes.at[task.position]) for task in unit.tasks)
