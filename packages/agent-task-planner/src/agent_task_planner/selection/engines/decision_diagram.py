"""A decision diagram of the constraints: its paths are the plans that break none, whatever they cost."""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush
from typing import NamedTuple

from agent_task_planner.problem import Problem

_MUST_TAKE, _MUST_LEAVE = 1, 2
"""A node holds these two bits for each task to come, lowest for the next."""

_Demands = dict[int, set[tuple[int, int]]]
"""For each task: (how many places later, which bit)."""


class Layer(NamedTuple):
    """Decides one task. Nodes are numbered from 0 on each side of it."""

    task: int
    arcs: list[tuple[int, int, bool]]
    """(node before, node after, whether the task is taken)"""
    nodes_before: int
    nodes_after: int

    def mirrored(self) -> Layer:
        arcs = [(end, start, taken) for start, end, taken in self.arcs]
        return Layer(self.task, arcs, self.nodes_after, self.nodes_before)


def build_diagram(problem: Problem, preferred: list[int], most_nodes: int) -> list[Layer] | None:
    """A node stands for what earlier choices force on later tasks. None if a layer needs too many."""
    if not (problem.prerequisites or problem.conflicts):
        either_way = [(0, 0, False), (0, 0, True)]
        return [Layer(task, either_way, 1, 1) for task in preferred]
    order = _narrow_order(problem, preferred)
    if_taken, if_left = _demands(problem, order)
    impossible = {first for first, second in problem.conflicts if first == second}
    all_must_take = (1 << 2 * len(order)) // 3  # In binary, 0101...01.
    nodes = [0]
    layers = []
    for task in order:
        after: dict[int, int] = {}
        arcs = []
        choices = [(False, _MUST_TAKE, if_left[task])]
        if task not in impossible:
            choices.append((True, _MUST_LEAVE, if_taken[task]))
        for taken, barred_by, demands in choices:
            forces = sum([demand << 2 * distance for distance, demand in demands])
            for source, node in enumerate(nodes):
                if not node & barred_by:
                    forced = (node | forces) >> 2
                    both_ways = forced & (forced >> 1) & all_must_take
                    if not both_ways:
                        arcs.append((source, after.setdefault(forced, len(after)), taken))
        if len(after) > most_nodes:
            return None
        layers.append(Layer(task, arcs, len(nodes), len(after)))
        nodes = list(after)
    return layers


def _demands(problem: Problem, order: list[int]) -> tuple[_Demands, _Demands]:
    """What taking each task, and what leaving it, demands of the tasks after it."""
    place = {task: index for index, task in enumerate(order)}
    if_taken: _Demands = defaultdict(set)
    if_left: _Demands = defaultdict(set)
    for task, required in problem.prerequisites:
        distance = place[required] - place[task]
        if distance > 0:
            if_taken[task].add((distance, _MUST_TAKE))
        else:
            if_left[required].add((-distance, _MUST_LEAVE))
    for first, second in problem.conflicts:
        distance = place[second] - place[first]
        if_taken[first if distance > 0 else second].add((abs(distance), _MUST_LEAVE))
    return if_taken, if_left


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
