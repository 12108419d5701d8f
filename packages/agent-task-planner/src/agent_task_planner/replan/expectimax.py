"""The optimal adaptive policy, by searching the outcomes of gambles and skipping what cannot be best."""

from __future__ import annotations

from functools import cache
from math import floor as round_down
from operator import itemgetter
from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.engines.branching import Tree
from agent_task_planner.problem import bits
from agent_task_planner.replan.ceiling import Ceiling
from agent_task_planner.replan.odds import Choice, Odds


class _GaveUp(Exception):
    """Out of time or of steps."""


class _Move(NamedTuple):
    """A gamble together with the sure tasks that it needs."""

    gamble: int
    cost: int
    gain: int
    chance: float
    if_won: int
    if_lost: int


def best_policy(odds: Odds, clock: Clock, steps: float) -> Choice | None:
    """None if the search takes more than `steps` or runs out of time."""
    try:
        return _Search(odds, clock, steps).choice()
    except _GaveUp:
        return None


class _Search:
    """A state is the mask of live tasks and the budget left. Tasks are numbered as in the `Tree`."""

    def __init__(self, odds: Odds, clock: Clock, steps: float) -> None:
        self._clock, self._steps = clock, steps
        self._scale, self._budget = odds.scale, odds.problem.budget
        self._tree = tree = Tree(odds.weighted(odds.chance, self._scale))
        self._chance = [odds.chance[task] for task in tree.task_at]
        self._uncertain = sum(1 << task for task, chance in enumerate(self._chance) if chance < 1)
        self._rounding = 1e-13 * sum(tree.utility)
        self._ceiling = Ceiling(tree, self._chance)
        self._known: dict[tuple[int, int], tuple[float, bool]] = {}
        """A state's value, or only a ceiling on it."""
        self._options = cache(self._options_of)
        self._totals = cache(self._totals_of)

    def choice(self) -> Choice:
        live = self._tree.runnable
        _, safe = self._options(live)
        # Settling for no gamble is tried first, so that none is taken for nothing.
        without = self._finish(safe, self._budget, -1)
        value, gamble = self._best_move(live, self._budget, without, finish=False)
        return Choice(
            None if gamble is None else self._tree.task_at[gamble], value / self._scale, proved=True
        )

    def _value(self, live: int, budget: int, floor: float) -> float:
        """The state's value if that is above `floor`; otherwise any ceiling on it up to `floor`."""
        value, exact = self._known[live, budget]
        if exact or value <= floor:
            return value
        value, _ = self._best_move(live, budget, floor, finish=True)
        self._known[live, budget] = value, value > floor
        return value

    def _hope(self, live: int, budget: int) -> float:
        known = self._known.get((live, budget))
        if known is None:
            known = self._known[live, budget] = self._ceiling.of(live, budget), False
        return known[0]

    def _best_move(self, live: int, budget: int, floor: float, *, finish: bool) -> tuple[float, int | None]:
        self._steps -= 1
        if self._steps < 0 or self._clock.expired():
            raise _GaveUp
        moves, safe = self._options(self._affordable(live, budget))
        hopes = []
        for move in moves:
            _, cost, gain, chance, if_won, if_lost = move
            won, lost = self._hope(if_won, budget - cost), self._hope(if_lost, budget - cost)
            hopes.append((gain + chance * won + (1 - chance) * lost, lost, move))
        hopes.sort(key=itemgetter(0), reverse=True)
        best, chosen = floor, None
        for hope, lost, (gamble, cost, gain, chance, if_won, if_lost) in hopes:
            bar = best + self._rounding
            if hope <= bar:
                break
            needed = (bar - gain - (1 - chance) * lost) / chance
            won = self._value(if_won, budget - cost, needed)
            if won > needed:
                needed = (bar - gain - chance * won) / (1 - chance)
                lost = self._value(if_lost, budget - cost, needed)
                if lost > needed:
                    best, chosen = gain + chance * won + (1 - chance) * lost, gamble
        return (self._finish(safe, budget, best) if finish else best), chosen

    def _finish(self, safe: int, budget: int, floor: float) -> float:
        """The most that `safe` gains, or `floor` if that is more."""
        found = self._tree.search(safe, budget, round_down(floor), -1, self._clock, 10 * self._steps)
        self._steps -= found.nodes / 10
        if not found.finished:
            raise _GaveUp
        return max(found.utility, floor)

    def _affordable(self, live: int, budget: int) -> int:
        needs, totals = self._tree.needs, self._totals
        if totals(live)[0] > budget:
            for task in bits(live):
                if totals(needs[task] & live)[0] > budget:
                    live &= ~self._tree.dependants[task]
        return live

    def _totals_of(self, tasks: int) -> tuple[int, int]:
        members = list(bits(tasks))
        return sum([self._tree.cost[each] for each in members]), sum([self._tree.utility[t] for t in members])

    def _options_of(self, live: int) -> tuple[list[_Move], int]:
        """The gambles that wait for no other, and the tasks that can be had without any."""
        tree = self._tree
        gambles = [task for task in bits(live & self._uncertain) if tree.dependants[task] & live != 1 << task]
        waiting = 0
        for gamble in gambles:
            waiting |= tree.dependants[gamble] ^ 1 << gamble
        moves, safe = [], live & ~waiting
        for gamble in gambles:
            if not waiting >> gamble & 1:
                safe ^= 1 << gamble
                attempted = tree.needs[gamble] & live
                if_won = live & ~(attempted | tree.bans[gamble])
                if_lost = if_won & ~tree.dependants[gamble]
                moves.append(_Move(gamble, *self._totals(attempted), self._chance[gamble], if_won, if_lost))
        return moves, safe
