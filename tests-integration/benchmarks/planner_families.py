"""Seeded selection problems shaped like real backlogs, on which the strongest solvers are compared."""

import itertools
import math
import random

from benchmarks.planner_projects import layered

POINTS = (1, 2, 3, 5, 8, 13)


def _layers(worth):
    """`worth` scales a task's utility by its depth, from 0 in the first layer to 1 in the last."""

    def build(rng, size):
        depth = rng.randint(4, max(round(math.sqrt(size)), 4))
        width = -(-size // depth)
        last = (size - 1) // width
        amounts = [
            (round(rng.randint(1, 100) * worth(task // width / last)), rng.randint(1, 100))
            for task in range(size)
        ]
        return amounts, layered(rng, size, width), []

    return build


def _any_amounts(rng, size):
    return [(rng.randint(1, 100), rng.randint(1, 100)) for _ in range(size)]


def _deep_tree(rng, size):
    return (
        _any_amounts(rng, size),
        [(task, rng.randrange(max(task - 8, 0), task)) for task in range(1, size)],
        [],
    )


def _either_or(rng, size):
    """Groups of two to four ways to do a thing. Some need a task of an earlier group."""
    conflicts, needs, start = [], [], 0
    while start < size:
        group = range(start, min(start + rng.randint(2, 4), size))
        conflicts += itertools.combinations(group, 2)
        needs += [(task, rng.randrange(start)) for task in group if start and rng.random() < 0.3]
        start = group.stop
    return _any_amounts(rng, size), needs, conflicts


def _story_points(rng, size):
    amounts = [(rng.choice(POINTS), rng.choice(POINTS)) for _ in range(size)]
    needs = [(task, rng.randrange(task)) for task in range(1, size) for _ in range(rng.choice((0, 0, 1, 2)))]
    return amounts, needs, []


FAMILIES = {
    "layers": _layers(lambda depth: 1),
    "value in the last layer": _layers(lambda depth: 5 * (depth == 1)),
    "value in late layers": _layers(lambda depth: 0.1 + 3 * depth**2),
    "deep tree": _deep_tree,
    "either-or groups": _either_or,
    "story points": _story_points,
}


def family_problem(family, size, seed=0):
    rng = random.Random(f"{family} {size} {seed}")
    return _request(rng, *FAMILIES[family](rng, size))


def layers_of_width(width, size, seed=0):
    rng = random.Random(f"{width} {size} {seed}")
    return _request(rng, _any_amounts(rng, size), layered(rng, size, width), [])


def deep_value(width, size, seed=0):
    """Only the last layer has utility, and its tasks share most of their prerequisites."""
    rng = random.Random(f"deep {width} {size} {seed}")
    last_layer = (size - 1) // width * width
    amounts = [
        (utility if task >= last_layer else 0, cost)
        for task, (utility, cost) in enumerate(_any_amounts(rng, size))
    ]
    return _request(rng, amounts, layered(rng, size, width), [])


def _request(rng, amounts, needs, conflicts):
    share = rng.uniform(0.1, 0.25) if conflicts else rng.uniform(0.2, 0.6)
    return {
        "tasks": [{"id": f"t{task}", "utility": u, "cost": c} for task, (u, c) in enumerate(amounts)],
        "budget": int(share * sum(cost for _, cost in amounts)),
        "prerequisites": [{"task": f"t{task}", "requires": f"t{need}"} for task, need in needs],
        "conflicts": [[f"t{first}", f"t{second}"] for first, second in conflicts],
    }
