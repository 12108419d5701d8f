"""A selection problem in plain numbers, and the best answer known to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import truediv
from typing import NamedTuple

Pair = tuple[int, int]

_OUT, _FREE, _TAKEN = range(3)
_FLOATS_TELL_APART = 2**51
"""While utility times cost stays below this, unequal ratios are unequal floats."""


class Allowance(NamedTuple):
    """A budget, and what each task takes of it."""

    amounts: list[int]
    capacity: int

    def used_by(self, plan: Iterable[int]) -> int:
        return sum(map(self.amounts.__getitem__, plan))


class AnyOf(NamedTuple):
    """The task can run once any one of the options has succeeded."""

    task: int
    options: list[int]


class Problem(NamedTuple):
    """Tasks are numbered from 0, each after its prerequisites. The options of `any_of` may lie anywhere."""

    utility: list[int]
    cost: list[int]
    budget: int
    prerequisites: list[Pair]
    """(task, required), sorted: one pass carries a fact to all dependants, a backward pass to all needs."""
    conflicts: list[Pair]
    other_budgets: Sequence[Allowance] = ()
    any_of: Sequence[AnyOf] = ()

    @property
    def tasks(self) -> range:
        return range(len(self.cost))

    @property
    def takes_all(self) -> bool:
        """Whether all tasks together make a plan."""
        return not self.conflicts and self.affords(self.tasks)

    @property
    def allowances(self) -> list[Allowance]:
        return [Allowance(self.cost, self.budget), *self.other_budgets]

    @property
    def needs(self) -> list[AnyOf]:
        """With each prerequisite as a choice of one."""
        return [*[AnyOf(task, [required]) for task, required in self.prerequisites], *self.any_of]

    @property
    def fits_64_bits(self) -> bool:
        """As CP-SAT and numpy need. Only amounts with a great many decimals do not."""
        return max(sum(self.utility), *[max(sum(amounts), most) for amounts, most in self.allowances]) < 2**62

    def affords(self, plan: Sequence[int]) -> bool:
        return all(each.used_by(plan) <= each.capacity for each in self.allowances)

    def after_paying(self, tasks: Sequence[int]) -> Problem:
        first, *others = [
            Allowance(each.amounts, max(each.capacity - each.used_by(tasks), 0)) for each in self.allowances
        ]
        return self._replace(budget=first.capacity, other_budgets=others)

    def utility_of(self, plan: Iterable[int]) -> int:
        return sum(map(self.utility.__getitem__, plan))

    def cost_of(self, plan: Iterable[int]) -> int:
        return sum(map(self.cost.__getitem__, plan))

    def by_ratio(self) -> list[int]:
        """The tasks by falling utility per cost. Bounds rest on this order, so it is exact."""
        utility, cost = self.utility, self.cost
        richest, dearest = max(utility, default=0), max(cost, default=0)
        ratios: list[float] | list[int]
        if richest * dearest < _FLOATS_TELL_APART and 0 not in cost:
            ratios = list(map(truediv, utility, cost))
        else:
            # Two ratios differ by at least one over the product of their costs.
            shift = 2 * dearest.bit_length()
            free = shift + richest.bit_length()
            ratios = [(u << shift) // c if c else u << free for u, c in zip(utility, cost, strict=True)]
        return sorted(self.tasks, key=ratios.__getitem__, reverse=True)

    def closure(self, tasks: Iterable[int]) -> set[int]:
        """The tasks and all that they require."""
        members = set(tasks)
        for task, required in reversed(self.prerequisites if members else ()):
            if task in members:
                members.add(required)
        return members

    def runnable(self, tasks: Iterable[int]) -> list[int]:
        """In an order of execution, those of `tasks` whose needs are met among them."""
        members = set(tasks)
        if not self.any_of:
            for task, required in self.prerequisites:
                if required not in members:
                    members.discard(task)
            return sorted(members)
        unmet = defaultdict(list)
        for task, options in self.needs:
            if task in members:
                unmet[task].append(options)
        order, queue = sorted(members.difference(unmet)), sorted(unmet)
        done, parked = set(order), set()
        woken_by: dict[int, list[int]] = defaultdict(list)
        for task in queue:
            needs = unmet[task]
            while needs and not done.isdisjoint(needs[-1]):
                needs.pop()
            if not (needs or task in done):
                done.add(task)
                order.append(task)
                queue += woken_by.get(task, ())
            elif needs and (task, len(needs)) not in parked:
                parked.add((task, len(needs)))
                for option in needs[-1]:
                    woken_by[option].append(task)
        return order

    def pinned(self, tasks: Iterable[int], merit: Callable[[int], float]) -> Subproblem:
        """The problem over `tasks`, with the best option of each choice as a plain prerequisite."""
        order = self.runnable(tasks)
        part = self.only(order, self.budget)
        links = set(part.prerequisites)
        for task, options in part.any_of:
            earlier = [option for option in options if option < task]
            links.add((task, max(earlier, key=lambda option: merit(order[option]))))
        return Subproblem(part._replace(prerequisites=sorted(links), any_of=()), order, [])

    def reach(self, own: list[int]) -> tuple[list[int], list[int], list[int]]:
        """Given each task's bit: its needs, its dependants, and what it and its needs rule out."""
        links = self.prerequisites
        dependants = with_dependants(links, own)
        return with_needs(links, own), dependants, with_needs(links, self.of_rivals(dependants))

    def of_rivals(self, masks: list[int]) -> list[int]:
        """For each task, the masks of the tasks that it conflicts with, joined."""
        joined = [0] * len(masks)
        for first, second in self.conflicts:
            joined[first] |= masks[second]
            joined[second] |= masks[first]
        return joined

    def without_waste(self, plan: Iterable[int]) -> list[int]:
        """The tasks of `plan` that have utility, are needed by one that has, or are an option; sorted."""
        members = set(plan)
        useful = set(filter(self.utility.__getitem__, members))
        for task, options in self.any_of:
            if task in members:
                useful.update(members.intersection(options))
        return sorted(self.closure(useful) if len(useful) < len(members) else useful)

    def viable(self) -> Subproblem:
        """The tasks that fit into some plan and could be of use in it."""
        tasks: Sequence[int] = self.tasks
        if self.prerequisites and (self.conflicts or not self._paths_fit()):
            own = [1 << task for task in self.tasks]
            needs = with_needs(self.prerequisites, own)
            tasks = list(self._affordable(needs))
            if self.conflicts:
                bans = with_needs(self.prerequisites, self.of_rivals(own))
                tasks = [task for task in tasks if not needs[task] & bans[task]]
        all_fit = len(tasks) == len(self.cost) and max(self.cost, default=0) <= self.budget
        if all_fit and not (self.conflicts or self.other_budgets or self.any_of) and 0 not in self.utility:
            return Subproblem(self, list(tasks), [])
        part = self.narrowed((), tasks)
        assert part, "the empty plan is always feasible"
        return part

    def _paths_fit(self) -> bool:
        """Whether each task fits the budget even if a shared need is paid once for each path to it."""
        cost, budget = self.cost.copy(), self.budget
        for task, required in self.prerequisites:
            cost[task] += cost[required]
            if cost[task] > budget:
                return False
        return True

    def _affordable(self, needs: list[int]) -> Iterator[int]:
        """Adds up each mask's costs one binary digit at a time, which stays quick however long a chain is."""
        dearest = max(self.cost)
        digits: list[int] = []
        for task, mask in enumerate(needs):
            if mask.bit_count() * dearest > self.budget:
                digits = digits or [
                    int("".join(["01"[cost >> digit & 1] for cost in reversed(self.cost)]), 2)
                    for digit in range(dearest.bit_length())
                ]
                cost = sum([(mask & each).bit_count() << digit for digit, each in enumerate(digits)])
                if cost > self.budget:
                    continue
            yield task

    def narrowed(self, taken: Iterable[int], free: Iterable[int]) -> Subproblem | None:
        """What is left to decide once `taken` is in and all but `free` is out. None if that cannot be.

        A taken task with none of its options taken stays free, so that the empty plan is feasible.
        """
        state = bytearray(len(self.cost))
        for task in free:
            state[task] = _FREE
        for task in taken:
            state[task] = _TAKEN
        if not self._follow_taken(state):
            return None
        taken = [task for task, each in enumerate(state) if each == _TAKEN]
        if not self.affords(taken):
            return None
        if self.any_of:
            taken = self.runnable(taken)
        done, rest = set(taken), self.after_paying(taken)
        fitting = [task for task, each in enumerate(state) if each != _OUT and task not in done]
        for amounts, room in rest.allowances:
            fitting = [task for task in fitting if amounts[task] <= room]
        open_tasks = set(self.runnable(taken + fitting)) - done
        rest = rest._replace(any_of=[each for each in self.any_of if done.isdisjoint(each.options)])
        kept = [task for task in rest.without_waste(open_tasks) if task in open_tasks]
        return Subproblem(rest.only(kept, rest.budget), kept, taken)

    def only(self, kept: list[int], budget: int) -> Problem:
        """The problem over `kept`, in that order, without the constraints and options that name any other."""
        if len(kept) == len(self.cost) and not self.any_of:
            return self._replace(budget=budget)
        number = [-1] * len(self.cost)
        for place, task in enumerate(kept):
            number[task] = place
        prerequisites, conflicts = (
            [
                (number[first], number[second])
                for first, second in pairs
                if number[first] >= 0 and number[second] >= 0
            ]
            for pairs in (self.prerequisites, self.conflicts)
        )
        others = [Allowance([amounts[task] for task in kept], most) for amounts, most in self.other_budgets]
        any_of = [
            AnyOf(number[task], [number[option] for option in options if number[option] >= 0])
            for task, options in self.any_of
            if number[task] >= 0
        ]
        utility, cost = [self.utility[task] for task in kept], [self.cost[task] for task in kept]
        return Problem(utility, cost, budget, sorted(prerequisites), conflicts, others, any_of)

    def _follow_taken(self, state: bytearray) -> bool:
        """Take what the taken tasks require and drop what they conflict with. False on a contradiction."""
        for task, required in reversed(self.prerequisites):
            if state[task] == _TAKEN:
                if state[required] == _OUT:
                    return False
                state[required] = _TAKEN
        for first, second in self.conflicts:
            if state[first] == _TAKEN:
                if state[second] == _TAKEN:
                    return False
                state[second] = _OUT
            elif state[second] == _TAKEN or first == second:
                state[first] = _OUT
        return True


class Subproblem(NamedTuple):
    """A smaller problem cut from a whole one. No task in it conflicts with itself or exceeds the budget."""

    problem: Problem
    tasks: list[int]
    """The number that each of its tasks has in the whole."""
    taken: list[int]

    def whole_plan(self, plan: Iterable[int]) -> list[int]:
        return self.taken + [self.tasks[task] for task in plan]


class Best:
    """The plan to beat: by more utility, or by as much for less. Engines improve it and lower its bound."""

    def __init__(self, problem: Problem, utility: int = 0, cost: int = 0) -> None:
        self.problem = problem
        self.utility = utility
        self.cost = cost
        self.plan: list[int] = []
        """Stays empty until something beats the figures given at the start."""
        self.bound = max(utility, sum(problem.utility))
        self.least_cost = 0
        """No plan reaches the bound for less."""
        self.settled = False
        """Proved: nothing beats it, not even on cost."""

    @property
    def optimal(self) -> bool:
        return self.bound == self.utility

    def offer(self, plan: Iterable[int]) -> None:
        plan = self.problem.without_waste(plan)
        utility, cost = self.problem.utility_of(plan), self.problem.cost_of(plan)
        if (utility, -cost) > (self.utility, -self.cost):
            self.plan, self.utility, self.cost = plan, utility, cost
            self.cap(self.bound)

    def cap(self, bound: int, least_cost: int = 0) -> None:
        """Record that no better plan has more utility than `bound`, or that much below `least_cost`."""
        if bound < self.bound:
            self.bound, self.least_cost = max(bound, self.utility), least_cost
        elif bound == self.bound:
            self.least_cost = max(self.least_cost, least_cost)
        if bound < self.utility or (self.optimal and self.cost <= self.least_cost):
            self.settled = True

    def slack_below(self, ceiling: int, price: int, scale: int) -> int:
        """How far a better plan can fall short of a relaxation's `ceiling`. Negative if there is none.

        Utility is counted times `scale`, and in those terms the relaxation pays `price` for a unit of cost.
        """
        unspent = price * (self.problem.budget - self.cost + 1)
        return ceiling - self.utility * scale - (unspent if self.optimal else min(scale, unspent))

    def settle(self) -> None:
        self.bound = self.utility
        self.settled = True


def both_ways(pairs: list[Pair]) -> list[Pair]:
    return [each for pair in pairs for each in (pair, pair[::-1])]


def with_needs(prerequisites: list[Pair], masks: list[int]) -> list[int]:
    """Each task's bit mask joined with those of all that it requires, however indirectly."""
    joined = masks.copy()
    for task, required in prerequisites:
        joined[task] |= joined[required]
    return joined


def with_dependants(prerequisites: list[Pair], masks: list[int]) -> list[int]:
    return with_needs([(required, task) for task, required in reversed(prerequisites)], masks)


def bits(mask: int) -> Iterator[int]:
    """The positions set in `mask`, highest first."""
    while mask:
        position = mask.bit_length() - 1
        mask ^= 1 << position
        yield position
