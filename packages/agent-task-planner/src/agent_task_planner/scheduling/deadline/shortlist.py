"""The best choice of tasks known to finish by the deadline."""

from __future__ import annotations

from functools import cached_property

from agent_task_planner.problem import Problem
from agent_task_planner.scheduling.placing import place
from agent_task_planner.scheduling.project import TeamProblem

_FINEST_BURDEN = 1_000


class Shortlist:
    """`problem` has the same tasks as `project`, with their utilities and conflicts."""

    def __init__(self, project: TeamProblem, problem: Problem, promised: list[int], deadline: int) -> None:
        self.project, self.problem, self.deadline = project, problem, deadline
        self.promised = promised
        """In every choice: the required and the running tasks, and their needs."""
        self.starts: dict[int, int] = {}
        self.utility = -1
        self.bound = sum(problem.utility)

    @property
    def optimal(self) -> bool:
        return self.utility >= self.bound

    @cached_property
    def burdens(self) -> list[int]:
        """What each task takes of all pools, where a pool counts for more the more it is oversubscribed."""
        duration = self.project.duration
        burdens = [0.0] * len(duration)
        for capacity, uses in self.project.pools:
            room = capacity * (self.deadline or 1)
            demand = sum([duration[task] * amount for task, amount in uses.items()]) / room
            for task, amount in uses.items():
                burdens[task] += demand * (duration[task] * amount / room)
        unit = max(burdens) / _FINEST_BURDEN or 1
        return [round(burden / unit) for burden in burdens]

    def offer(self, starts: dict[int, int]) -> None:
        utility = self.problem.utility_of(starts)
        if utility > self.utility and all(task in starts for task in self.promised):
            self.starts, self.utility = starts, utility

    def cap(self, bound: int) -> None:
        self.bound = min(self.bound, max(bound, self.utility))

    def fitted(self, order: list[int]) -> dict[int, int]:
        """The starts of those tasks that end in time when placed in this order. It must hold no conflict."""
        duration, deadline = self.project.duration, self.deadline
        ends = place(self.project, order, deadline=deadline).ends
        return {task: ends[task] - duration[task] for task in order if ends[task] <= deadline}
