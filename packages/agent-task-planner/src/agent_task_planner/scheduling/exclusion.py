"""Groups of tasks of which no two can run at once, for whatever mix of resources and prerequisites."""

from __future__ import annotations

from itertools import accumulate
from operator import or_

from agent_task_planner.problem import with_dependants, with_needs
from agent_task_planner.scheduling.project import Pool, TeamProblem


def exclusive_groups(project: TeamProblem, most: int) -> list[Pool]:
    """Each as a pool of capacity 1, the most work first. They are grown greedily, from the longest tasks."""
    duration = project.duration
    by_length = sorted(project.tasks, key=duration.__getitem__)
    bit = [0] * len(duration)
    for position, task in enumerate(by_length):
        bit[task] = 1 << position
    clashes = _clashes(project, bit)
    before, after = with_needs(project.prerequisites, bit), with_dependants(project.prerequisites, bit)
    apart = [(clashes[task] | before[task] | after[task]) & ~bit[task] for task in project.tasks]
    takes_time = sum([bit[task] for task in project.tasks if duration[task]])
    groups = {}
    for seed in reversed(by_length):
        if not clashes[seed] & ~bit[seed]:
            continue
        group, members, candidates, rivals = [seed], bit[seed], apart[seed] & takes_time, clashes[seed]
        while candidates:
            # A chain of prerequisites is known to be in a row already, so clashes come first.
            task = by_length[(candidates & rivals or candidates).bit_length() - 1]
            group.append(task)
            members |= bit[task]
            candidates &= apart[task]
            rivals |= clashes[task]
        groups[members] = group
    longest = sorted(groups.values(), key=lambda group: -sum([duration[task] for task in group]))
    return [Pool(1, dict.fromkeys(group, 1)) for group in longest[:most]]


def _clashes(project: TeamProblem, bit: list[int]) -> list[int]:
    """For each task, those that take too much of some resource to run beside it."""
    clashes = [0] * len(bit)
    for capacity, uses in project.resources:
        greediest_first = sorted(uses, key=uses.__getitem__, reverse=True)
        first_few = [0, *accumulate([bit[task] for task in greediest_first], or_)]
        count = len(uses)
        for task in greediest_first:
            while count and uses[greediest_first[count - 1]] + uses[task] <= capacity:
                count -= 1
            clashes[task] |= first_few[count]
    return clashes
