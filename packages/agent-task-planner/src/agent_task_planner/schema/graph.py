"""From a request's ids to numbered tasks, refusing ids and cycles that make no sense."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb
from unicodedata import normalize

from agent_task_planner.problem import Allowance, AnyOf, Pair, Problem
from agent_task_planner.schema.errors import FORMS, InvalidRequest
from agent_task_planner.schema.limits import MAX_CONSTRAINTS, MAX_TOTAL
from agent_task_planner.schema.numbers import Number, Unit
from agent_task_planner.schema.parts import IdPair, Prerequisite, Resource, Task
from planwork_core.errors import did_you_mean

_MOST_NAMED_IN_A_CYCLE = 40


class TaskGraph:
    """Tasks are numbered in the order given, except that prerequisites move ahead of their dependants."""

    def __init__(
        self, tasks: Sequence[Task], needs: Sequence[Prerequisite], conflicts: Sequence[IdPair]
    ) -> None:
        self.tasks = tasks
        self._number_tasks()
        if len(self.number) < len(self.ids):
            self.require_distinct(self.ids, "tasks")
        links = [(each.task, each.requires) for each in needs if each.requires is not None]
        self.prerequisites = self._pairs(links, "prerequisites")
        if any(required >= task for task, required in self.prerequisites):
            self._put_prerequisites_first()
        either_way = [(a, b) if a < b else (b, a) for a, b in conflicts]
        self.rivals = self.conflicts = self._pairs(either_way, "conflicts")
        """In a plan, alternatives exclude each other, so they join `conflicts`. They never join `rivals`."""
        self.any_of = self._choices(needs)
        self.other_budgets: list[Allowance] = []
        self.other_units: list[Unit] = []
        self.utility_unit, self.utility = _counted([task.utility for task in self.tasks], "utility")
        self.cost_unit, self.cost = _counted([task.cost for task in self.tasks], "cost")

    def add_alternatives(self, groups: Sequence[Sequence[str]]) -> None:
        require_within_limit(sum([comb(len(group), 2) for group in groups]), "pairs of alternatives")
        pairs = set[Pair]()
        for group in groups:
            self.require_known(group, "alternatives")
            pairs.update(combinations(sorted(set(self.numbers(group))), 2))
        if pairs:
            self.conflicts = sorted(pairs.union(self.rivals))

    def add_budgets(self, budgets: Sequence[Resource]) -> None:
        self.require_sound(budgets, "other_budgets", "other budget")
        for budget in budgets:
            uses = budget.uses
            unit, amounts = _counted([uses.get(task_id, 0) for task_id in self.ids], f"use of {budget.id!r}")
            self.other_budgets.append(Allowance(amounts, unit.within(budget.capacity)))
            self.other_units.append(unit)

    def problem(self, budget: Number) -> Problem:
        room = self.cost_unit.within(budget)
        return Problem(
            self.utility, self.cost, room, self.prerequisites, self.conflicts, self.other_budgets, self.any_of
        )

    def numbers(self, ids: Iterable[str]) -> list[int]:
        return [self.number[task_id] for task_id in ids]

    def names(self, tasks: Iterable[int]) -> list[str]:
        ids = self.ids
        return [ids[task] for task in tasks]

    def require_known(self, ids: Iterable[str], field: str) -> None:
        for task_id in ids:
            if task_id not in self.number:
                raise self._unknown(task_id, field)

    @staticmethod
    def require_distinct(ids: Iterable[str], field: str) -> None:
        first: dict[str, int] = {}
        for place, task_id in enumerate(ids):
            if first.setdefault(task_id, place) != place:
                raise InvalidRequest(
                    f"Duplicate id {task_id!r}: {field}[{first[task_id]}] and {field}[{place}].",
                    "Rename or remove one of them.",
                )

    def require_sound(self, resources: Sequence[Resource], field: str, kind: str) -> None:
        self.require_distinct([resource.id for resource in resources], field)
        for resource in resources:
            name = f"{kind} {resource.id!r}"
            self.require_known(resource.tasks, name)
            if resource.amounts is None:
                continue
            if len(resource.amounts) != len(resource.tasks):
                raise InvalidRequest(
                    f"The {name} has {len(resource.tasks)} tasks but {len(resource.amounts)} amounts.",
                    "Give one amount for each task, in the same order, or leave amounts out.",
                )
            self.require_distinct(resource.tasks, f"{name}: tasks")

    def _choices(self, needs: Sequence[Prerequisite]) -> list[AnyOf]:
        choices = []
        for place, need in enumerate(needs):
            if (need.requires is None) != bool(need.requires_any):
                raise InvalidRequest(
                    f"prerequisites[{place}], of {need.task!r}, must have one of requires and requires_any.",
                    FORMS["prerequisites"],
                )
            if need.requires_any:
                self.require_known([need.task, *need.requires_any], "prerequisites")
                task = self.number[need.task]
                choices.append(AnyOf(task, sorted({*self.numbers(need.requires_any)} - {task})))
        require_within_limit(sum([len(each.options) for each in choices]), "ids in requires_any")
        return choices

    def _number_tasks(self) -> None:
        self.ids = [task.id for task in self.tasks]
        self.number = {task_id: place for place, task_id in enumerate(self.ids)}

    def _pairs(self, pairs: Sequence[IdPair], field: str) -> list[Pair]:
        number = self.number
        try:
            return sorted({(number[first], number[second]) for first, second in pairs})
        except KeyError as error:
            raise self._unknown(error.args[0], field) from None

    def _unknown(self, task_id: str, field: str) -> InvalidRequest:
        respelt = [known for known in self.ids if _folded(known) == _folded(task_id)]
        near = f"Did you mean {respelt[0]!r}? " if respelt else did_you_mean(task_id, self.ids)
        return InvalidRequest(
            f"Unknown id {task_id[:200]!r} in {field}.",
            near + "Every id must be that of an entry in tasks.",
        )

    def _put_prerequisites_first(self) -> None:
        needs: list[list[int]] = [[] for _ in self.ids]
        for task, required in reversed(self.prerequisites):
            needs[task].append(required)
        placed: dict[int, int] = {}
        entered = bytearray(len(needs))
        for start in range(len(needs)):
            path = [] if entered[start] else [start]
            while path:
                task = path[-1]
                entered[task] = True
                if not needs[task]:
                    placed[path.pop()] = len(placed)
                elif not entered[required := needs[task].pop()]:
                    path.append(required)
                elif required not in placed:
                    raise self._cycle([*path[path.index(required) :], required])
        self.tasks = tuple(self.tasks[task] for task in placed)
        self._number_tasks()
        self.prerequisites = sorted([(placed[task], placed[need]) for task, need in self.prerequisites])

    def _cycle(self, tasks: list[int]) -> InvalidRequest:
        ids = self.names(tasks)
        if len(ids) > _MOST_NAMED_IN_A_CYCLE:
            each_end = _MOST_NAMED_IN_A_CYCLE // 2
            ids[each_end:-each_end] = [f"({len(ids) - 2 * each_end} more)"]
        return InvalidRequest(
            f"The prerequisites form a cycle, in which each task requires the next: {' -> '.join(ids)}.",
            "None of these could ever start. Remove one of the prerequisites.",
        )


def require_within_limit(count: int, what: str) -> None:
    if count > MAX_CONSTRAINTS:
        raise InvalidRequest(
            f"There are more than the limit of {MAX_CONSTRAINTS:,} {what}.", "Split the problem."
        )


def _counted(amounts: list[Number], field: str) -> tuple[Unit, list[int]]:
    if sum(amounts) > MAX_TOTAL:
        raise InvalidRequest(
            f"The {field} of all tasks adds up to {sum(amounts)}, past the limit of 2^62 - 1.",
            "Use a coarser unit.",
        )
    return Unit.counting(amounts)


def _folded(task_id: str) -> str:
    return normalize("NFKC", task_id).casefold().strip()
