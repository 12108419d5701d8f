"""The exact search for wide graphs, which have too many states to list and sort.

Many prerequisites then share a few dependants, so the states nearly fill a grid: a column for each set of
prerequisites attempted, and a row for each set of tasks that failures can block. Only two rounds of columns
have values at a time, and no move is stored.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.clock import Clock, TooLarge
from agent_task_planner.problem import bits
from agent_task_planner.replan.exact.masks import TaskMasks, subset_sums
from agent_task_planner.replan.odds import Openings
from agent_task_planner.selection.engines.pareto_arrays import Floats, Integers

MOST_TASKS = 24
_MOST_CELLS = 2**24
"""In the table of final tasks, or in two rounds together. Each takes 8 bytes."""
_CELLS_AT_ONCE = 2**16
"""So few stay in the processor's cache."""

Sets = NDArray[np.int32]
"""Sorted bit masks of tasks."""


def grid_openings(masks: TaskMasks, clock: Clock) -> Openings:
    required = [task for task, dependants in enumerate(masks.dependants) if dependants != 1 << task]
    rounds = _attempted_sets(masks, required, clock)
    blocked = _blocked_sets(masks, most=_MOST_CELLS // (2 * max(map(len, rounds))))
    finals = _Finals(masks, [task for task in range(len(masks.cost)) if task not in required], rounds)
    without_gambling, by_gamble = 0.0, {}
    later, later_values = np.zeros(0, np.int32), np.zeros((len(blocked), 0))
    for attempted in reversed(rounds):
        room = masks.budget - masks.cost_of(attempted)
        values = finals.values(attempted, room, blocked)
        for column in (attempted & ~masks.sure == 0).nonzero()[0]:
            gained = masks.gain_of(int(attempted[column]))
            without_gambling = max(without_gambling, gained + float(values[0, column]))
        for task in required:
            own, needs = 1 << task, masks.needs[task] ^ 1 << task
            # Adding one bit keeps sets in order, so these two pair off without a search.
            before = (_allow(masks, attempted, task) & (room >= masks.cost[task])).nonzero()[0]
            after = (later & masks.dependants[task] == own).nonzero()[0]
            step = _CELLS_AT_ONCE // len(blocked) + 1
            for start in range(0, len(before), step):
                TooLarge.unless_in_time(clock)
                columns = before[start : start + step]
                value = _attempt(masks, task, blocked, later_values.take(after[start : start + step], axis=1))
                if attempted[columns[0]] == needs and masks.needs[task] & ~masks.sure == own:
                    by_gamble[task] = masks.gain_of(needs) + float(value[0, 0])
                values[:, columns] = np.maximum(values.take(columns, axis=1), value, out=value)
        later, later_values = attempted, values
    return Openings(without_gambling, by_gamble)


def _attempt(masks: TaskMasks, task: int, blocked: Integers, value: Floats) -> Floats:
    """Turns the `value` of some columns that follow an attempt into that of the attempt itself."""
    chance = masks.chance[task]
    if chance < 1:
        if_lost = value[blocked.searchsorted(blocked | masks.behind(task))]
        if_lost *= 1 - chance
        value *= chance
        value += if_lost
    value += masks.gain[task]
    value[blocked >> task & 1 == 1] = 0
    return value


def _allow(masks: TaskMasks, attempted: Sets, task: int) -> NDArray[np.bool_]:
    """Which sets hold all that the task requires, but neither itself nor a rival."""
    needs = masks.needs[task]
    allowed: NDArray[np.bool_] = attempted & (needs | masks.bans[task]) == needs ^ 1 << task
    return allowed


def _attempted_sets(masks: TaskMasks, required: list[int], clock: Clock) -> list[Sets]:
    """Every set of the required tasks that a plan can hold, in rounds by their size."""
    rounds = [np.zeros(1, np.int32)] + [np.zeros(0, np.int32)] * len(required)
    for count, task in enumerate(required):
        for size in range(count, -1, -1):
            TooLarge.unless_in_time(clock)
            grown = rounds[size][_allow(masks, rounds[size], task)] | 1 << task
            rounds[size + 1] = np.concatenate([rounds[size + 1], grown[masks.cost_of(grown) <= masks.budget]])
    return [sets for sets in rounds if len(sets)]


def _blocked_sets(masks: TaskMasks, most: int) -> Integers:
    sets = np.zeros(1, np.int64)
    for task in bits(masks.runnable & ~masks.sure):
        sets = np.union1d(sets, sets | masks.behind(task))
        if len(sets) > most:
            raise TooLarge
    return sets


class _Finals:
    """The most that each set of the tasks without dependants can gain, in each amount of room."""

    def __init__(self, masks: TaskMasks, tasks: list[int], rounds: list[Sets]) -> None:
        self._masks, self._tasks = masks, tasks
        if 1 << len(tasks) > _MOST_CELLS // 4:
            raise TooLarge
        members = subset_sums([1 << task for task in tasks])
        cost, gain = masks.cost_of(members), subset_sums([masks.gain[task] for task in tasks])
        for task in tasks:
            gain[(members >> task & 1 == 1) & (members & masks.bans[task] != 0)] = 0
        # Either the rooms that can be left or those that can be filled will do, so take the fewer.
        few_left = sum(map(len, rounds)) < len(members)
        rooms = masks.budget - masks.cost_of(np.concatenate(rounds)) if few_left else cost
        self._rooms = np.unique(rooms[rooms <= masks.budget])
        if len(members) * len(self._rooms) > _MOST_CELLS:
            raise TooLarge
        self._best: Floats = gain[:, None] * (cost[:, None] <= self._rooms)
        for place in range(len(tasks)):  # A set gains at least as much as it would without any one task.
            without, with_task = self._best.reshape(-1, 2, len(self._rooms) << place).swapaxes(0, 1)
            np.maximum(with_task, without, out=with_task)

    def values(self, attempted: Sets, room: Integers, blocked: Integers) -> Floats:
        """What each cell of one round gains if no more prerequisites are attempted."""
        ready, unblocked = np.zeros(len(attempted), np.int32), np.zeros((len(blocked), 1), np.int32)
        for place, task in enumerate(self._tasks):
            ready |= _allow(self._masks, attempted, task) << place
            unblocked[blocked >> task & 1 == 0] |= 1 << place
        values: Floats = self._best[ready & unblocked, self._rooms.searchsorted(room, "right") - 1]
        return values
