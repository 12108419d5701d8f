"""A problem of a few dozen tasks, laid out so that numpy can work on many sets of them at once."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.problem import bits
from agent_task_planner.replan.odds import Odds
from agent_task_planner.selection.engines.pareto_arrays import Integers

_TASKS_A_TABLE = 12


class TaskMasks(NamedTuple):
    """The constraints as bit masks. `needs` and `dependants` are direct or not, and hold the task itself."""

    budget: int
    cost: list[int]
    chance: list[float]
    gain: list[float]
    """The expected utility of an attempt."""
    needs: list[int]
    dependants: list[int]
    bans: list[int]
    runnable: int
    sure: int
    cost_tables: dict[int, Integers]
    """The cost of every subset of the few tasks from each start on."""

    @classmethod
    def of(cls, odds: Odds) -> TaskMasks:
        problem = odds.problem
        own = [1 << task for task in problem.tasks]
        needs, dependants, bans = problem.reach(own)
        gain = [utility * chance for utility, chance in zip(problem.utility, odds.chance, strict=True)]
        runnable = sum(bit for bit, banned in zip(own, bans, strict=True) if not bit & banned)
        sure = sum(bit for bit, chance in zip(own, odds.chance, strict=True) if chance == 1)
        tables = {
            start: subset_sums(problem.cost[start : start + _TASKS_A_TABLE])
            for start in problem.tasks[::_TASKS_A_TABLE]
        }
        return cls(
            budget=problem.budget,
            cost=problem.cost,
            chance=odds.chance,
            gain=gain,
            needs=needs,
            dependants=dependants,
            bans=bans,
            runnable=runnable,
            sure=sure,
            cost_tables=tables,
        )

    def behind(self, task: int) -> int:
        """What the task's failure blocks."""
        return self.dependants[task] ^ 1 << task

    def gain_of(self, tasks: int) -> float:
        return sum(self.gain[task] for task in bits(tasks))

    def cost_of(self, tasks: NDArray[np.signedinteger[Any]]) -> Integers:
        total = np.zeros(len(tasks), np.int64)
        for start, costs in self.cost_tables.items():
            total += costs[tasks >> start & len(costs) - 1]
        return total


def subset_sums(amounts: list[int] | list[float]) -> NDArray[Any]:
    """Bit n of a position says whether its sum has amount n."""
    sums = np.zeros(1, np.int64)
    for amount in amounts:
        sums = np.concatenate([sums, sums + amount])
    return sums
