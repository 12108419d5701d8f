"""A good plan for a large graph, by max-sum belief propagation. It proves nothing.

Where many valuable tasks share deep prerequisites, the relaxation takes an equal share of them all, and so
says nothing about which to choose. Here each task tells its neighbours what it would add to their worth, the
price of a unit of cost is set so that the budget is just spent, and tasks cling ever more to their last
opinion until all agree.
"""

from __future__ import annotations

import numpy as np

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.bounds.cuts import columns
from agent_task_planner.selection.bounds.one_budget import summed
from agent_task_planner.selection.engines.greedy import greedy_plan
from agent_task_planner.selection.engines.pareto_arrays import Floats

# Tuned on layered graphs of 2,000 to 25,000 tasks.
_DAMPING = 0.3
"""The share of a message that is kept from the step before."""
_LAST_CLINGING = 0.2
"""The share of a task's margin that it carries into the next step. It grows from 0."""
_PLANS_READ = 3
_NEARLY_FREE = 1e-9


def pass_messages(best: Best, clock: Clock, steps: int) -> None:
    beliefs = _Beliefs(summed(best.problem))
    for step in range(1, steps + 1):
        beliefs.update(clinging=_LAST_CLINGING * step / steps)
        out_of_time = clock.expired()
        if out_of_time or step % (steps // _PLANS_READ) == 0:
            best.offer(greedy_plan(best.problem, beliefs.shares()))
        if out_of_time or best.settled:
            return


class _Beliefs:
    def __init__(self, problem: Problem) -> None:
        self._budget = problem.budget
        self._utility = np.array(problem.utility, np.float64)
        self._cost = np.array(problem.cost, np.float64) + _NEARLY_FREE
        self._tasks, self._needs = columns(problem.prerequisites)
        self._firsts, self._seconds = columns(problem.conflicts)
        self._margin: Floats = np.zeros(len(problem.cost))
        """What taking each task gains over leaving it, once its cost is paid for."""
        self._to_needs = self._to_tasks = np.zeros(len(problem.prerequisites))
        self._to_firsts = self._to_seconds = np.zeros(len(problem.conflicts))

    def update(self, clinging: float) -> None:
        tasks, needs, firsts, seconds = self._tasks, self._needs, self._firsts, self._seconds
        worth = self._utility + clinging * self._margin
        for receivers, messages in (
            (needs, self._to_needs),
            (tasks, self._to_tasks),
            (firsts, self._to_firsts),
            (seconds, self._to_seconds),
        ):
            worth += np.bincount(receivers, messages, len(worth))
        self._margin = margin = worth - self._price(worth) * self._cost
        # A task passes its gain to what it needs, its loss to its dependants, and its gain as a loss to its
        # rivals. Each leaves out what it heard from that same neighbour.
        self._to_needs, self._to_tasks = (
            _damped(self._to_needs, np.maximum(margin[tasks] - self._to_tasks, 0)),
            _damped(self._to_tasks, np.minimum(margin[needs] - self._to_needs, 0)),
        )
        self._to_firsts, self._to_seconds = (
            _damped(self._to_firsts, np.minimum(self._to_seconds - margin[seconds], 0)),
            _damped(self._to_seconds, np.minimum(self._to_firsts - margin[firsts], 0)),
        )

    def shares(self) -> list[float]:
        """As `greedy_plan` reads them: 1 for the tasks to take first."""
        shares: list[float] = (self._margin > 0).astype(np.float64).tolist()
        return shares

    def _price(self, worth: Floats) -> float:
        """The worth per cost of the first task that no longer fits the budget."""
        ratio = worth / self._cost
        order = (-ratio).argsort(kind="stable")
        fitting = self._cost[order].cumsum().searchsorted(self._budget)
        return max(float(ratio[order[fitting]]), 0) if fitting < len(order) else 0


def _damped(old: Floats, new: Floats) -> Floats:
    return _DAMPING * old + (1 - _DAMPING) * new
