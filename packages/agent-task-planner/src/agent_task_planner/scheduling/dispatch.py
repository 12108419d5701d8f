"""Playing a project through as a team would: each free agent takes the most urgent task that can start."""

from __future__ import annotations

from heapq import heapify, heappop, heappush

from agent_task_planner.scheduling.project import TeamProblem


def longest_chain_first(project: TeamProblem) -> list[int]:
    return dispatch(
        project, sorted(project.tasks, key=project.chains.__getitem__, reverse=True), project.duration
    )


def dispatch(project: TeamProblem, by_urgency: list[int], duration: list[int]) -> list[int]:
    """The start of each task. It takes n log n steps, so this is also the schedule of a huge project."""
    size, dependants = len(duration), project.dependants
    queue = _Queue(project) if project.resources else None
    order, rank = _ranked(project, by_urgency)
    missing = project.need_counts.copy()
    ready = [rank[task] for task in project.tasks if not missing[task]]
    heapify(ready)
    under_way: list[int] = []  # Each is its end and its task in one number, which is quicker than a pair.
    starts, now, idle = [0] * size, 0, project.agents
    later = size  # Anything under way below this has ended by now, and must be seen to first.
    while ready or under_way:
        if ready and idle and not (under_way and under_way[0] < later):
            task = order[heappop(ready)]
            if queue and not queue.take(task, rank[task], ready):
                continue
            starts[task] = now
            idle -= 1
            heappush(under_way, (now + duration[task]) * size + task)
            continue
        now, task = divmod(heappop(under_way), size)
        later = (now + 1) * size
        idle += 1
        if queue:
            queue.give_back(task, ready)
        for dependant in dependants[task]:
            missing[dependant] -= 1
            if not missing[dependant]:
                heappush(ready, rank[dependant])
    return starts


def _ranked(project: TeamProblem, by_urgency: list[int]) -> tuple[list[int], list[int]]:
    """The tasks in order, and the place of each. Milestones and running tasks never wait for an agent."""
    order = project.running_first(by_urgency)
    if 0 in project.duration:
        order = sorted(order, key=lambda task: project.duration[task] > 0)
    rank = [0] * len(order)
    for place, task in enumerate(order):
        rank[task] = place
    return order, rank


class _Queue:
    """Tasks that wait for a resource. They are woken one at a time, so a long line is never gone through."""

    def __init__(self, project: TeamProblem) -> None:
        self._holds = project.holds
        self._free = [pool.capacity for pool in project.resources]
        self._waiting: list[list[int]] = [[] for _ in project.resources]
        self._woken_by: dict[int, int] = {}

    def take(self, task: int, rank: int, ready: list[int]) -> bool:
        """Give the task its resources, or put it in line for one."""
        free, holds = self._free, self._holds[task]
        short = None
        for pool, amount in holds:
            if amount > free[pool]:
                short = pool
                heappush(self._waiting[pool], rank)
                break
        else:
            for pool, amount in holds:
                free[pool] -= amount
        woken_by = self._woken_by.pop(rank, short)
        if woken_by is not None and woken_by != short and free[woken_by]:
            self._wake(woken_by, ready)
        return short is None

    def give_back(self, task: int, ready: list[int]) -> None:
        for pool, amount in self._holds[task]:
            self._free[pool] += amount
            self._wake(pool, ready)

    def _wake(self, pool: int, ready: list[int]) -> None:
        if self._waiting[pool]:
            rank = heappop(self._waiting[pool])
            self._woken_by[rank] = pool
            heappush(ready, rank)
