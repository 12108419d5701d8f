"""Branch and bound on bit masks. It starts at once, and copes best with dense conflicts."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem, bits
from agent_task_planner.selection.bounds.one_budget import for_branching, score

_TASKS_BETWEEN_CHECKS = 2_000
"""A node takes time in step with the tasks that are free, and the clock is read as often."""
_MOST_FOR_CLIQUES = 1_000
"""That bound takes time by the square of the free tasks."""


class TreeResult(NamedTuple):
    chosen: int | None
    """None if nothing beat the figures given."""
    utility: int
    finished: bool


def branch_and_bound(best: Best, clock: Clock, nodes: float, prices: list[float] | None = None) -> None:
    """With several budgets, a good guess at the utility of a unit of each prunes more."""
    tree = Tree(best.problem, prices)
    if best.problem.other_budgets:
        found = tree.search(
            tree.runnable, tree.budget, score(best.problem, best.utility, best.cost), 0, clock, nodes
        )
    else:
        ideal = best.bound, best.least_cost
        found = tree.search(tree.runnable, tree.budget, best.utility, best.cost, clock, nodes, ideal)
    if found.chosen is not None:
        best.offer(tree.tasks_in(found.chosen))
    if found.finished:
        best.settle()


class Tree:
    """A problem laid out for searching. A task is a bit, and a higher bit has more utility per cost."""

    def __init__(self, problem: Problem, prices: list[float] | None = None) -> None:
        problem, self.guards = for_branching(problem, prices) if problem.other_budgets else (problem, 0)
        self.budget = problem.budget
        self.task_at = order = problem.by_ratio()[::-1]
        self.bit = [1 << position for position in problem.tasks]
        self.utility = [problem.utility[task] for task in order]
        self.cost = [problem.cost[task] for task in order]
        self.runnable = (1 << len(order)) - 1
        useless = bisect_right(self.utility, False, key=lambda utility: utility > 0)
        self.useful = self.runnable >> useless << useless
        self.needs = self.dependants = self.bit
        """Direct or not, and with the task itself."""
        self.bans = [0] * len(order)
        """What can no longer run once the task and its needs are taken."""
        self._any_of: list[tuple[int, int]] = []
        self._choosers = 0
        if problem.prerequisites or problem.conflicts or problem.any_of:
            self._add_constraints(problem)
        self._many_conflicts = len(problem.conflicts) > len(order)

    def _add_constraints(self, problem: Problem) -> None:
        order = self.task_at
        own = [0] * len(order)
        for task, bit in zip(order, self.bit, strict=True):
            own[task] = bit
        needs, dependants, bans = problem.reach(own)
        self.needs = [needs[task] for task in order]
        self.dependants = [dependants[task] for task in order]
        self.bans = [bans[task] for task in order]
        self.runnable = sum([bit for bit, banned in zip(own, bans, strict=True) if not bit & banned])
        for task, options in problem.any_of:
            self._any_of.append((own[task], sum([own[option] for option in options])))
            self._choosers |= own[task]

    def tasks_in(self, mask: int) -> list[int]:
        return [self.task_at[position] for position in bits(mask)]

    def search(
        self,
        free: int,
        budget: int,
        to_beat: int,
        at_cost: int,
        clock: Clock,
        limit: float,
        ideal: tuple[int, int] | None = None,
        chosen: int = 0,
    ) -> TreeResult:
        """The best plan among `free` with more utility than `to_beat`, or as much for less than `at_cost`.

        It adds to `chosen`, which is paid for and holds any prerequisites outside `free`. It stops after
        `limit` nodes, or at the utility and cost `ideal`, which nothing beats.
        """
        utility, cost, bit, useful = self.utility, self.cost, self.bit, self.useful
        needs, dependants, bans = self.needs, self.dependants, self.bans
        guards, choosers = self.guards, self._choosers
        size = free.bit_count()
        by_cliques = self._many_conflicts and size <= _MOST_FOR_CLIQUES
        promising = self._clique_bound if by_cliques else self._ratio_bound
        between_checks = _TASKS_BETWEEN_CHECKS // (size + 1) + 1
        best, best_room = None, budget - at_cost
        stack = [(free, 0, budget, chosen)]
        nodes = options = 0
        while stack:
            nodes += 1
            if nodes > limit or (not nodes % between_checks and clock.expired()):
                break
            free, gained, room, chosen = stack.pop()
            if choosers:
                free, options = self._follow_choices(free, chosen)
            if gained >= to_beat and (gained > to_beat or room > best_room) and not options:
                best, to_beat, best_room = chosen, gained, room
                if (gained, budget - room) == ideal:
                    return TreeResult(best, gained, True)
            free = promising(free, room, to_beat - gained, best_room)
            # Taking the best task alone leaves the bound as it is, so go on until more than that happens.
            while candidates := free & (options or useful):
                task = candidates.bit_length() - 1
                stack.append((free & ~dependants[task], gained, room, chosen))
                added = needs[task] & free
                chosen |= added
                free ^= added
                alone = added == bit[task] and not (bans[task] & free or added & choosers or options)
                while added:
                    each = added.bit_length() - 1
                    added ^= bit[each]
                    gained += utility[each]
                    room -= cost[each]
                if room < 0 or room & guards != guards:
                    break
                if not alone or candidates == bit[task]:
                    stack.append((free & ~bans[task], gained, room, chosen))
                    break
        return TreeResult(best, to_beat, not stack)

    def _follow_choices(self, free: int, chosen: int) -> tuple[int, int]:
        """The free tasks that still have options, and the options of a chosen task that waits for one."""
        waited_for = 0
        for task, options in self._any_of:
            if options & chosen:
                continue
            if task & chosen:
                waited_for = options & free
                if not waited_for:
                    return 0, task
            elif task & free and not options & free:
                free &= ~self.dependants[task.bit_length() - 1]
        return free, waited_for

    def _ratio_bound(self, free: int, room: int, missing: int, best_room: int) -> int:
        """The tasks still worth trying: none, unless fractions of them in `room` could beat the best."""
        utility, cost, bit = self.utility, self.cost, self.bit
        rest, left = free & self.useful, room
        while rest:
            task = rest.bit_length() - 1
            price = cost[task]
            if price <= left:
                left -= price
                missing -= utility[task]
                if missing < 0:
                    return free
                rest ^= bit[task]
            elif price > room:
                free &= ~self.dependants[task]
                rest &= free
            else:
                return free if _can_beat(missing, left, best_room, utility[task], price) else 0
        return free if missing < 0 or (not missing and left > best_room) else 0

    def _clique_bound(self, free: int, room: int, missing: int, best_room: int) -> int:
        """The same, but among tasks that all exclude each other, each counts only for what it adds."""
        utility, cost, bit, bans = self.utility, self.cost, self.bit, self.bans
        rest, left = free & self.useful, room
        cliques: list[list[int]] = []  # The tasks that could join, and the highest utility so far.
        while rest:
            task = rest.bit_length() - 1
            own, price, worth = bit[task], cost[task], utility[task]
            if price > room:
                free &= ~self.dependants[task]
                rest &= free
                continue
            rest ^= own
            for clique in cliques:
                if clique[0] & own:
                    clique[0] &= bans[task]
                    extra = worth - clique[1]
                    break
            else:
                cliques.append(clique := [bans[task], 0])
                extra = worth
            if extra > 0:
                clique[1] = worth
                share = price * extra // worth
                if share > left:
                    return free if _can_beat(missing, left, best_room, worth, price) else 0
                left -= share
                missing -= extra
                if missing < 0:
                    return free
        return free if missing < 0 or (not missing and left > best_room) else 0


def _can_beat(missing: int, left: int, best_room: int, utility: int, cost: int) -> bool:
    """Whether `left`, spent at this ratio, buys more than is missing, or as much with more to spare."""
    return left * utility >= (missing + 1) * cost or (left - best_room - 1) * utility >= missing * cost
