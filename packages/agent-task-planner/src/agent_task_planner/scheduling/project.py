"""A scheduling problem in plain numbers, and the best schedule known for it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import gcd
from operator import add
from typing import NamedTuple

from agent_task_planner.problem import Pair


class Pool(NamedTuple):
    """Something that tasks hold while they run. The team is one too."""

    capacity: int
    uses: dict[int, int]
    """How much each task takes. Tasks that take no time hold nothing."""


class Packed(NamedTuple):
    """All pools side by side in one integer, so that one subtraction tries a task against them all.

    Each has a field with a guard bit on top. Taking more than is free borrows that bit.
    """

    all_free: int
    guards: int
    demand: list[int]
    agents: int
    """The bits of the team's field, if it has one."""


class TeamProblem:
    """Tasks are numbered from 0, each after its prerequisites."""

    def __init__(
        self,
        duration: list[int],
        prerequisites: list[Pair],
        agents: int | None,
        resources: list[Pool],
        running: list[int],
    ) -> None:
        """`prerequisites` are (task, required), sorted. `running` tasks have none, and start at 0."""
        self.duration, self.prerequisites, self.running = duration, prerequisites, running
        self.tasks = range(len(duration))
        self.agents = len(duration) if agents is None else min(agents, len(duration))
        self.resources = [pool for pool in resources if sum(pool.uses.values()) > pool.capacity]
        self.dependants: list[list[int]] = [[] for _ in duration]
        self.need_counts = [0] * len(duration)
        dependants, need_counts = self.dependants, self.need_counts
        for task, required in prerequisites:
            dependants[required].append(task)
            need_counts[task] += 1

    @cached_property
    def needs(self) -> list[list[int]]:
        needs: list[list[int]] = [[] for _ in self.duration]
        for task, required in self.prerequisites:
            needs[task].append(required)
        return needs

    @cached_property
    def grain(self) -> int:
        """Every start and finish that matters is a multiple of this."""
        return gcd(*self.duration) or 1

    @cached_property
    def team(self) -> Pool | None:
        """None if it is never short of agents."""
        uses = {task: 1 for task, duration in enumerate(self.duration) if duration}
        return Pool(self.agents, uses) if len(uses) > self.agents else None

    @cached_property
    def pools(self) -> list[Pool]:
        return [self.team, *self.resources] if self.team else self.resources

    @cached_property
    def packed(self) -> Packed:
        all_free = guards = shift = 0
        demand = [0] * len(self.duration)
        for capacity, uses in self.pools:
            for task, amount in uses.items():
                demand[task] |= amount << shift
            all_free |= capacity << shift
            shift += capacity.bit_length() + 1
            guards |= 1 << shift - 1
        agents = (1 << self.agents.bit_length()) - 1 if self.team else 0
        return Packed(all_free | guards, guards, demand, agents)

    @cached_property
    def heads(self) -> list[int]:
        """The longest chain before each task."""
        duration, heads = self.duration, [0] * len(self.duration)
        for task, required in self.prerequisites:
            if (end := heads[required] + duration[required]) > heads[task]:
                heads[task] = end
        return heads

    @cached_property
    def tails(self) -> list[int]:
        """The longest chain after each task."""
        duration, tails = self.duration, [0] * len(self.duration)
        for task, required in reversed(self.prerequisites):
            if (chain := tails[task] + duration[task]) > tails[required]:
                tails[required] = chain
        return tails

    @cached_property
    def chains(self) -> list[int]:
        """The longest chain that starts with each task."""
        return list(map(add, self.duration, self.tails))

    @cached_property
    def pressure(self) -> list[int]:
        """For each task, the work of the busiest resource that waits for it."""
        duration, pressure = self.duration, [0] * len(self.duration)
        for capacity, uses in self.resources:
            work = sum([duration[task] * amount for task, amount in uses.items()]) // capacity
            for task in uses:
                if work > pressure[task]:
                    pressure[task] = work
        for task, required in reversed(self.prerequisites if self.resources else ()):
            if pressure[task] > pressure[required]:
                pressure[required] = pressure[task]
        return pressure

    def critical_path(self) -> list[int]:
        path: list[int] = []
        candidates: Sequence[int] = self.tasks  # Of equal chains, the first starts at the very beginning.
        while candidates:
            path.append(max(candidates, key=self.chains.__getitem__))
            candidates = self.dependants[path[-1]]
        return path

    def running_first(self, order: list[int]) -> list[int]:
        return list(dict.fromkeys(self.running + order)) if self.running else order

    def finish_of(self, starts: list[int]) -> int:
        return max(map(add, starts, self.duration), default=0)

    def order_of(self, starts: list[int]) -> list[int]:
        """By start. The sort is stable, so a milestone stays ahead of its dependants."""
        return sorted(self.tasks, key=starts.__getitem__)

    def with_agents(self, agents: int | None) -> TeamProblem:
        return TeamProblem(self.duration, self.prerequisites, agents, self.resources, self.running)

    def with_running_cut_at(self, time: int) -> TeamProblem:
        duration = self.duration.copy()
        for task in self.running:
            duration[task] = min(duration[task], time)
        return TeamProblem(duration, self.prerequisites, self.agents, self.resources, self.running)

    def only(self, kept: list[int]) -> TeamProblem:
        """The project of the sorted tasks `kept`."""
        number = {task: place for place, task in enumerate(kept)}
        prerequisites = [
            (number[task], number[need]) for task in kept for need in self.needs[task] if need in number
        ]
        uses: dict[int, dict[int, int]] = {}
        for task in kept:
            for pool, amount in self.holds[task]:
                uses.setdefault(pool, {})[number[task]] = amount
        resources = [Pool(self.resources[pool].capacity, each) for pool, each in uses.items()]
        running = [number[task] for task in self.running if task in number]
        return TeamProblem(
            [self.duration[task] for task in kept], prerequisites, self.agents, resources, running
        )

    @cached_property
    def holds(self) -> list[list[Pair]]:
        """For each task: the number of each resource that it takes, and the amount."""
        holds: list[list[Pair]] = [[] for _ in self.duration]
        for pool, (_, uses) in enumerate(self.resources):
            for task, amount in uses.items():
                holds[task].append((pool, amount))
        return holds


class Timetable:
    """The schedule to beat. Engines improve it and raise the bound below it."""

    def __init__(self, project: TeamProblem, starts: list[int], target: int | None = None) -> None:
        self.project = project
        self.starts = starts
        self.finish = project.finish_of(starts)
        self.bound = max(project.chains, default=0)
        """No schedule finishes earlier."""
        self._target = target

    @cached_property
    def margins(self) -> tuple[list[int], list[int]]:
        """Time that must pass before each task, and after it. A bound may widen them."""
        return self.project.heads, self.project.tails

    @property
    def optimal(self) -> bool:
        return self.finish <= self.bound

    @property
    def settled(self) -> bool:
        """Optimal; or it is known whether the caller's target can be met."""
        if self._target is not None and not self.bound <= self._target < self.finish:
            return True
        return self.optimal

    def offer(self, starts: list[int]) -> None:
        finish = self.project.finish_of(starts)
        if finish < self.finish:
            self.starts, self.finish = starts, finish

    def raise_bound(self, bound: int) -> None:
        if bound > self.bound:
            self.bound = bound + -bound % self.project.grain
