"""Improving a shortlist: bring a task in, drop a few, close the gaps and fill what room is left. Seeded."""

from __future__ import annotations

from random import Random

from agent_task_planner.clock import Clock
from agent_task_planner.problem import both_ways
from agent_task_planner.scheduling.deadline.shortlist import Shortlist
from agent_task_planner.scheduling.placing import place
from agent_task_planner.selection.engines.greedy import ratios_with_needs

# Tuned on generated projects of 20 to 200 tasks with time for about half of the work.
_MOST_DROPPED = 2
_CONTESTANTS = 3
"""A task is picked as the best, or the worst, of so many random ones."""
_FILLERS = 36
"""The tasks that a move tries to add at the end."""
_JUSTIFIED = 0.6
"""The share of moves that also close gaps, which takes three times as long."""
_SHIFTED = 1
"""The scheduled tasks that a move puts at a random time."""
_TOLERANCE = 0.25
"""A step downhill may lose up to this share of an average task's utility."""


class Swapping:
    def __init__(self, best: Shortlist, clock: Clock) -> None:
        self._best, self._clock = best, clock
        self._random = Random(0)
        problem = best.problem
        self._rivals: list[set[int]] = [set() for _ in problem.tasks]
        for task, rival in both_ways(problem.conflicts):
            self._rivals[task].add(rival)
        burden = best.burdens
        self._promise = ratios_with_needs(problem._replace(cost=burden))
        self._ratio = [
            utility / (each or 1e-9) for utility, each in zip(problem.utility, burden, strict=True)
        ]
        self._promised = set(best.promised)

    def filled(self, starts: dict[int, int]) -> dict[int, int]:
        """The part of a schedule that is in time, with all else that fits around it."""
        outsiders = [task for task in self._best.problem.tasks if task not in starts]
        outsiders.sort(key=self._ratio.__getitem__, reverse=True)
        order = sorted(starts, key=lambda task: (starts[task], task))
        return self._best.fitted(self._extended(order, outsiders))

    def run(self, current: dict[int, int], moves: int) -> None:
        best, random = self._best, self._random
        best.offer(current)
        utility = best.problem.utility_of(current)
        tolerance = _TOLERANCE * utility / (len(current) or 1)
        for _ in range(moves):
            if best.optimal or self._clock.expired():
                return
            starts = self._moved(current)
            gained = best.problem.utility_of(starts)
            if gained >= utility - tolerance * random.random() and self._promised.issubset(starts):
                current, utility = starts, gained
                best.offer(starts)

    def _moved(self, starts: dict[int, int]) -> dict[int, int]:
        best, random = self._best, self._random
        project = best.project
        outsiders = [task for task in project.tasks if task not in starts]
        leaves = [
            task
            for task in starts
            if task not in self._promised and starts.keys().isdisjoint(project.dependants[task])
        ]
        newcomers = []
        if outsiders:
            newcomers = self._with_needs(
                max(self._contestants(outsiders), key=self._promise.__getitem__), starts
            )
        dropped = {rival for task in newcomers for rival in self._rivals[task]}
        for _ in range(random.randint(0, _MOST_DROPPED) if leaves else 0):
            dropped.add(min(self._contestants(leaves), key=self._ratio.__getitem__))
        # Each newcomer goes to a random time after its needs; a few others move as well.
        time = {task: float(start) for task, start in starts.items()}
        for task in newcomers + random.sample(list(starts), min(len(starts), _SHIFTED)):
            time[task] = random.uniform(0, best.deadline - project.duration[task])
        for task in sorted(time):
            if task in dropped or not dropped.isdisjoint(project.needs[task]):
                dropped.add(task)
                del time[task]
            else:
                time[task] = max([time[task], *[time[need] for need in project.needs[task]]])
        order = sorted(time, key=lambda task: (time[task], task))
        if random.random() < _JUSTIFIED:
            order = place(project, place(project, order).turned, backwards=True).turned
        fillers = random.sample(
            outsiders + sorted(dropped.intersection(starts)), min(len(outsiders), _FILLERS)
        )
        fillers.sort(key=lambda task: self._ratio[task] * (0.5 + random.random()), reverse=True)
        return best.fitted(self._extended(order, fillers))

    def _contestants(self, tasks: list[int]) -> list[int]:
        return self._random.choices(tasks, k=self._random.randint(1, _CONTESTANTS))

    def _with_needs(self, task: int, starts: dict[int, int]) -> list[int]:
        """The task and those of its needs that are not scheduled."""
        found, needs = [task], self._best.project.needs
        seen = {task}
        for each in found:
            missing = [need for need in needs[each] if need not in starts and need not in seen]
            seen.update(missing)
            found += missing
        return found

    def _extended(self, order: list[int], candidates: list[int]) -> list[int]:
        """With each candidate whose needs are in it by then, and none of whose rivals is."""
        members, needs, order = set(order), self._best.project.needs, order.copy()
        for task in candidates:
            if (
                task not in members
                and members.issuperset(needs[task])
                and members.isdisjoint(self._rivals[task])
            ):
                members.add(task)
                order.append(task)
        return order
