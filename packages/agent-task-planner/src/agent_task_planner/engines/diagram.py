"""A decision diagram of the constraints: its paths are the plans that break none, whatever they cost."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import NamedTuple

from agent_task_planner.problem import Problem


class Layer(NamedTuple):
    """Decides one task. Nodes are numbered from 0 on each side of it."""

    task: int
    arcs: list[tuple[int, int, bool]]
    """(node before, node after, whether the task is taken)"""


def build_diagram(problem: Problem, preferred: list[int], most_arcs: int) -> list[Layer] | None:
    """A node stands for what earlier choices force on later tasks. None if it needs too many arcs."""
    size = len(problem.cost)
    # In a node, bit `task` says that the task must be taken, and bit `size + task` that it must be left.
    if_taken, if_left = [0] * size, [0] * size
    for task, required in problem.prerequisites:
        if_taken[task] |= 1 << required
        if_left[required] |= 1 << size + task
    for first, second in problem.conflicts:
        if_taken[first] |= 1 << size + second
        if_taken[second] |= 1 << size + first
    undecided = (1 << 2 * size) - 1
    nodes = [sum({1 << size + first for first, second in problem.conflicts if first == second})]
    layers = []
    for task in _narrow_order(problem, preferred):
        must_take, must_leave = 1 << task, 1 << size + task
        undecided ^= must_take | must_leave
        after: dict[int, int] = {}
        arcs = []
        for taken, barred_by, forces in (
            (False, must_take, if_left[task]),
            (True, must_leave, if_taken[task]),
        ):
            for source, node in enumerate(nodes):
                if not node & barred_by:
                    forced = (node | forces) & undecided
                    if not forced & forced >> size:
                        arcs.append((source, after.setdefault(forced, len(after)), taken))
        most_arcs -= len(arcs)
        if most_arcs < 0:
            return None
        layers.append(Layer(task, arcs))
        nodes = list(after)
    return layers


def _narrow_order(problem: Problem, preferred: list[int]) -> list[int]:
    """One connected group at a time, always going on with the task that leaves the fewest loose ends."""
    neighbours: list[list[int]] = [[] for _ in problem.tasks]
    for first, second in problem.prerequisites + problem.conflicts:
        neighbours[first].append(second)
        neighbours[second].append(first)
    loose_ends = [len(each) for each in neighbours]
    order: dict[int, None] = {}
    for start in preferred:
        queue = [(0, 0, start)]
        while queue:
            _, _, task = heappop(queue)
            if task not in order:
                order[task] = None
                for other in neighbours[task]:
                    loose_ends[other] -= 2
                    heappush(queue, (loose_ends[other], -len(order), other))
    return list(order)
