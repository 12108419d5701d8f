"""What reacting to outcomes gains over the best fixed plan, where tasks have fallbacks and retries."""

import random
from functools import cache
from itertools import product
from math import prod
from statistics import fmean
from unittest.mock import patch

from agent_task_planner import NextActionRequest, plan_next_action
from agent_task_planner.replan import advice
from benchmarks.measuring import print_table

PROBLEMS = 60


def _goals(rng):
    """Each as (the earlier goal that it needs, its one or two ways)."""
    goals = []
    for goal in range(rng.randint(3, 6)):
        utility = rng.randint(1, 20)
        ways = [
            {
                "id": f"{goal}{way}",
                "utility": utility,
                "cost": rng.randint(1, 10),
                "success_probability": round(rng.uniform(0.3, 0.95), 2),
                "max_attempts": rng.randint(1, 3),
            }
            for way in "ab"[: rng.randint(1, 2)]
        ]
        goals.append((rng.randrange(goal) if goal and rng.random() < 0.5 else None, ways))
    return goals


def _request(goals):
    groups = [[way["id"] for way in ways] for _, ways in goals]
    tasks = [way for _, ways in goals for way in ways]
    return {
        "tasks": tasks,
        "remaining_budget": max(int(0.6 * sum(task["cost"] for task in tasks)), 10),
        "alternatives": groups,
        "prerequisites": [
            {"task": way["id"], "requires_any": groups[needed]}
            for needed, ways in goals
            if needed is not None
            for way in ways
        ],
    }


def _best_fixed_plan(goals, budget, chances=()):
    """By brute force over how many attempts to set aside for each task. Those not needed are skipped."""
    if len(chances) == len(goals):
        return sum(chance * ways[0]["utility"] for chance, (_, ways) in zip(chances, goals, strict=True))
    needed, ways = goals[len(chances)]
    values = []
    for counts in product(*[range(way["max_attempts"] + 1) for way in ways]):
        attempts = [way for way, count in zip(ways, counts, strict=True) for _ in range(count)]
        if (left := budget - sum(way["cost"] for way in attempts)) >= 0:
            chance = 1 - prod(1 - way["success_probability"] for way in attempts)
            chance *= 1 if needed is None else chances[needed]
            values.append(_best_fixed_plan(goals, left, (*chances, chance)))
    return max(values)


def _followed(request):
    """What the advice gains if it is followed to the end, over every outcome."""
    tasks = {task["id"]: task for task in request["tasks"]}

    @cache
    def value(succeeded, failed, left):
        now = request | {"succeeded": succeeded, "failed": failed, "remaining_budget": left}
        if (name := plan_next_action(NextActionRequest.model_validate(now)).action) is None:
            return 0
        chance, left = tasks[name]["success_probability"], left - tasks[name]["cost"]
        won = tasks[name]["utility"] + value(tuple(sorted((*succeeded, name))), failed, left)
        return chance * won + (1 - chance) * value(succeeded, tuple(sorted((*failed, name))), left)

    return value((), (), request["remaining_budget"])


def gains(options):
    found = {"plan_next_action": [], "Our lookahead alone": []}
    for seed in range(PROBLEMS):
        request = _request(goals := _goals(random.Random(seed)))
        fixed = _best_fixed_plan(goals, request["remaining_budget"])
        found["plan_next_action"].append(100 * (_followed(request) / fixed - 1))
        with patch.object(advice, "_STATES_BY_SIZE", ()), patch.object(advice, "_MOVES_BY_SIZE", ()):
            found["Our lookahead alone"].append(100 * (_followed(request) / fixed - 1))
    print_table(
        f"Expected utility over the best fixed plan, on {PROBLEMS} problems with fallbacks and retries",
        ("Policy", "Mean, %", "Least, %", "Most, %"),
        [(name, fmean(each), round(min(each), 3), max(each)) for name, each in found.items()],
    )
