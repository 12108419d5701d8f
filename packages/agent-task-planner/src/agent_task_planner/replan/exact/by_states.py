"""The usual exact search: list every state that gambles can lead to, then value them from the last back.

A state is the bit mask of the live tasks and the budget left. Each round of gambles is one batch for numpy.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.clock import Clock, TooLarge
from agent_task_planner.problem import bits
from agent_task_planner.replan.exact.masks import TaskMasks
from agent_task_planner.replan.exact.terminal_values import finishing_values
from agent_task_planner.replan.odds import Openings
from agent_task_planner.selection.engines.pareto_arrays import Floats, Integers

_MOVES_A_SECOND = 2_000_000
"""Sorting a round's outcomes cannot be interrupted, so it is not begun without time for it."""

Places = NDArray[np.int32]
"""Positions among a round's states. These take most of the memory."""


class _Moves(NamedTuple):
    """One gamble, with the sure tasks that it needs, in each of the states that allow it."""

    gamble: int
    states: Places
    gain: Floats
    left: Integers
    if_won: Integers


class _Round(NamedTuple):
    budget: Integers
    safe: Integers
    """The tasks that can be had without another gamble."""
    moves: list[tuple[int, Places, Floats]]
    outcomes: Places
    """Where each move leads among the next round's states: all if won, then all if lost."""


def listed_openings(masks: TaskMasks, clock: Clock, most_moves: int) -> Openings:
    rounds = list(_rounds(masks, clock, most_moves))
    safe = np.concatenate([each.safe for each in rounds])
    budget = np.concatenate([each.budget for each in rounds])
    finishing = finishing_values(masks, safe, budget, clock, most_moves // 2)
    values = np.split(finishing, np.cumsum([len(each.safe) for each in rounds]))
    for depth in range(len(rounds) - 1, 0, -1):
        for _, states, value in _move_values(masks, rounds[depth], values[depth + 1]):
            values[depth][states] = np.maximum(values[depth][states], value)
    by_gamble = {gamble: float(value) for gamble, _, [value] in _move_values(masks, rounds[0], values[1])}
    return Openings(float(values[0][0]), by_gamble)


def _move_values(masks: TaskMasks, round_: _Round, later: Floats) -> Iterator[tuple[int, Places, Floats]]:
    won, lost = later[round_.outcomes].reshape(2, -1)
    start = 0
    for gamble, states, gain in round_.moves:
        chance, end = masks.chance[gamble], start + len(states)
        yield gamble, states, gain + chance * won[start:end] + (1 - chance) * lost[start:end]
        start = end


def _rounds(masks: TaskMasks, clock: Clock, most_moves: int) -> Iterator[_Round]:
    gambles = [task for task in sorted(bits(masks.runnable & ~masks.sure)) if masks.behind(task)]
    live, budget = np.array([masks.runnable]), np.array([masks.budget])
    while True:
        safe = live.copy()
        found = []
        for gamble in gambles:
            if most_moves < 0 or clock.expired():
                raise TooLarge
            # Gambles come in order of execution, so those that wait for another have left `safe` by now.
            own, behind = 1 << gamble, masks.behind(gamble)
            states = (((safe & own) != 0) & ((live & behind) != 0)).nonzero()[0]
            if len(states):
                safe[states] &= ~masks.dependants[gamble]
                found.append(_moves(masks, gamble, states, live[states], budget[states]))
                most_moves -= len(states)
        if not found:
            yield _Round(budget, safe, [], np.zeros(0, np.int32))
            return
        if not clock.allows(sum(len(each.states) for each in found) / _MOVES_A_SECOND):
            raise TooLarge
        next_live, next_budget, outcomes = _distinct_outcomes(masks, found)
        yield _Round(budget, safe, [(each.gamble, each.states, each.gain) for each in found], outcomes)
        live, budget = next_live, next_budget


def _moves(masks: TaskMasks, gamble: int, states: Integers, live: Integers, budget: Integers) -> _Moves:
    gain, left = np.array([masks.gain[gamble]]), budget - masks.cost[gamble]
    for need in bits(masks.needs[gamble] & masks.sure):
        pending = live >> need & 1
        gain = gain + pending * masks.gain[need]
        left -= pending * masks.cost[need]
    return _Moves(
        gamble, states.astype(np.int32), gain, left, live & ~(masks.needs[gamble] | masks.bans[gamble])
    )


def _distinct_outcomes(masks: TaskMasks, found: list[_Moves]) -> tuple[Integers, Integers, Places]:
    won = [each.if_won for each in found]
    lost = [each.if_won & ~masks.dependants[each.gamble] for each in found]
    left = [each.left for each in found]
    live, budget, outcomes = _distinct(masks, np.concatenate(won + lost), np.concatenate(left + left))
    # Tidying is too slow for every outcome, but it makes more of the remaining states alike.
    live = _worth_keeping(masks, live, budget)
    live, budget, tidied = _distinct(masks, live, np.minimum(budget, masks.cost_of(live)))
    return live, budget, tidied.astype(np.int32)[outcomes]


def _distinct(masks: TaskMasks, live: Integers, budget: Integers) -> tuple[Integers, Integers, Integers]:
    """The distinct states, and the place of each given one among them."""
    size = len(masks.cost)
    if int(budget.max()) >> 63 - size:  # Too large to share 64 bits with the mask, unlike its rank.
        budgets, ranks = np.unique(budget, return_inverse=True)
        live, ranks, places = _distinct(masks, live, ranks)
        return live, budgets[ranks], places
    keys, places = np.unique(budget << size | live, return_inverse=True)
    return keys & masks.runnable, keys >> size, places


def _worth_keeping(masks: TaskMasks, live: Integers, budget: Integers) -> Integers:
    """Without the tasks that cost too much with their needs, and the useless ones that lead to nothing."""
    least = budget.min()
    for task, needs in enumerate(masks.needs):
        if sum(masks.cost[need] for need in bits(needs)) > least:
            cost = masks.cost[task] if needs == 1 << task else masks.cost_of(live & needs)
            live &= ~((cost > budget) * (live >> task & 1) * masks.dependants[task])
    useful = sum(1 << task for task, gain in enumerate(masks.gain) if gain)
    for task in bits(masks.runnable & ~useful):
        live &= ~((live & (masks.dependants[task] & useful) == 0) * (1 << task))
    return live
