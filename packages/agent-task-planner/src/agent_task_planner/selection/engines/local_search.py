"""Improving a plan that is too hard to prove: force a task in, drop a few others, and refill by branching."""

from __future__ import annotations

from random import Random

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, bits
from agent_task_planner.selection.engines.branch_and_bound import Tree

_MOST_DROPPED = 6
_NODES_TO_REFILL = 40


def local_search(best: Best, start: list[int], clock: Clock, moves: int) -> None:
    """Seeded, so the same problem always gives the same plan."""
    tree = Tree(best.problem)
    position = {task: place for place, task in enumerate(tree.task_at)}
    plan = [position[task] for task in start]
    chosen = sum(tree.bit[task] for task in plan)
    record = sum(tree.utility[task] for task in plan)
    candidates = list(bits(tree.runnable & tree.useful))
    random = Random(moves)
    for _ in range(moves if candidates else 0):
        if best.settled or clock.expired():
            return
        newcomer = random.choice(candidates)
        kept = chosen & ~tree.bans[newcomer]
        for task in random.sample(plan, min(len(plan), random.randint(1, _MOST_DROPPED))):
            kept &= ~tree.dependants[task]
        kept |= tree.needs[newcomer]
        members = list(bits(kept))
        closed, utility, room = kept, 0, tree.budget
        for task in members:
            closed |= tree.bans[task]
            utility += tree.utility[task]
            room -= tree.cost[task]
        if room < 0 or room & tree.guards != tree.guards:
            continue
        # Going slightly downhill is what gets it out of a local optimum.
        tolerable = record - record // (2 * len(members) + 2)
        found = tree.search(
            tree.runnable & ~closed, room, tolerable - utility, room + 1, clock, _NODES_TO_REFILL, chosen=kept
        )
        if found.chosen is not None:
            chosen, plan = found.chosen, [*members, *bits(found.chosen ^ kept)]
            if utility + found.utility >= record:
                record = utility + found.utility
                best.offer(tree.tasks_in(chosen))
