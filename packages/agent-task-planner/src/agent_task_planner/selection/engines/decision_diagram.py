"""A decision diagram of the constraints: its paths are the plans that break none, whatever they cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from agent_task_planner.problem import Problem, both_ways

_MUST_TAKE, _MUST_LEAVE = 1, 2
"""A node holds these two bits for each task to come, lowest for the next, and a bit for each open choice."""

_MOST_NODES = 200_000

_Demands = dict[int, set[tuple[int, int]]]
"""For each task: (how many places later, which bit)."""


class DiagramLayer(NamedTuple):
    """Decides one task. Nodes are numbered from 0 on each side of it."""

    task: int
    arcs: list[tuple[int, int, bool]]
    """(node before, node after, whether the task is taken)"""
    nodes_before: int
    nodes_after: int

    def mirrored(self) -> DiagramLayer:
        arcs = [(end, start, taken) for start, end, taken in self.arcs]
        return DiagramLayer(self.task, arcs, self.nodes_after, self.nodes_before)

    def successors(self) -> list[list[int]]:
        """Where each node leads: in even rows if the task is left, and in odd ones if it is taken.

        The last node, -1, is the dead end. Only a mirrored layer has more than two rows.
        """
        rows: list[list[int]] = []
        next_row: dict[tuple[int, bool], int] = {}
        for start, end, taken in self.arcs:
            row = next_row.get((start, taken), taken)
            next_row[start, taken] = row + 2
            while row >= len(rows):
                rows.append([-1] * (self.nodes_before + 1))
            rows[row][start] = end
        return rows


class _Choices:
    """For each task, a mask of the `any_of` rules. One is open from its first task to its last, until met."""

    def __init__(self, problem: Problem, order: list[int]) -> None:
        self.opened_by, self.closed_by, self.met_if_left, self.met_if_taken = (
            [0] * len(order) for _ in range(4)
        )
        place = {task: index for index, task in enumerate(order)}
        for number, (task, options) in enumerate(problem.any_of):
            members = sorted([task, *options], key=place.__getitem__)
            self.opened_by[members[0]] |= 1 << number
            self.closed_by[members[-1]] |= 1 << number
            self.met_if_left[task] |= 1 << number
            for option in options:
                self.met_if_taken[option] |= 1 << number


def build_diagram(problem: Problem, prices: list[float], most_nodes: int) -> list[DiagramLayer] | None:
    """A node stands for what earlier choices force on later tasks. None if a layer needs too many.

    The tasks whose utility is furthest from what they cost at `prices` come first.
    """
    margins: Sequence[float] = problem.utility
    for (amounts, _), price in zip(problem.allowances, prices, strict=True):
        margins = [margin - price * amount for margin, amount in zip(margins, amounts, strict=True)]
    preferred = sorted(problem.tasks, key=lambda task: -abs(margins[task]))
    most_nodes = min(most_nodes, _MOST_NODES // (len(margins) + 1))
    if not (problem.prerequisites or problem.conflicts or problem.any_of):
        either_way = [(0, 0, False), (0, 0, True)]
        return [DiagramLayer(task, either_way, 1, 1) for task in preferred]
    order = _narrow_order(problem, preferred)
    if_taken, if_left = _demands(problem, order)
    impossible = {first for first, second in problem.conflicts if first == second}
    all_must_take = (1 << 2 * len(order)) // 3  # In binary, 0101...01.
    choices = _Choices(problem, order)
    nodes = [(0, 0)]
    layers = []
    for task in order:
        after: dict[tuple[int, int], int] = {}
        arcs = []
        opened, closed = choices.opened_by[task], choices.closed_by[task]
        ways = [(False, _MUST_TAKE, if_left[task], choices.met_if_left[task])]
        if task not in impossible:
            ways.append((True, _MUST_LEAVE, if_taken[task], choices.met_if_taken[task]))
        for taken, barred_by, demands, met in ways:
            forces = sum([demand << 2 * distance for distance, demand in demands])
            for source, (node, unmet) in enumerate(nodes):
                if not node & barred_by:
                    forced = (node | forces) >> 2
                    both_ways = forced & (forced >> 1) & all_must_take
                    unmet = (unmet | opened) & ~met
                    if not (both_ways or unmet & closed):
                        arcs.append((source, after.setdefault((forced, unmet), len(after)), taken))
        if len(after) > most_nodes:
            return None
        layers.append(DiagramLayer(task, arcs, len(nodes), len(after)))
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
    choices = [(task, option) for task, options in problem.any_of for option in options]
    for task, other in both_ways(problem.prerequisites + problem.conflicts + choices):
        neighbours[task].append(other)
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
