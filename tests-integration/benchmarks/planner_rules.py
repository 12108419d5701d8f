"""Selection with several budgets, options and alternatives, beside open and commercial solvers."""

import random
from statistics import geometric_mean

from benchmarks.measuring import print_table
from benchmarks.planner_families import family_problem
from benchmarks.planner_problems import selection_problem
from benchmarks.planner_selection import SEED
from benchmarks.planner_solvers import COMMERCIAL, OPEN
from benchmarks.planner_strongest import SECONDS, contest


def with_budgets(request, rng, count, amount=lambda rng, cost: rng.randint(1, 100)):
    ids = [task["id"] for task in request["tasks"]]
    share = request["budget"] / sum(task["cost"] for task in request["tasks"])
    others = []
    for number in range(count):
        amounts = [amount(rng, task["cost"]) for task in request["tasks"]]
        capacity = int(sum(amounts) * share * rng.uniform(0.85, 1.15))
        others.append({"id": f"b{number}", "capacity": capacity, "tasks": ids, "amounts": amounts})
    return request | {"other_budgets": others}


def with_options(request, rng):
    """A third of the tasks need any of two or three earlier ones. A fifth of those are alternatives."""
    size = len(request["tasks"])
    choices = [
        {
            "task": f"t{task}",
            "requires_any": [f"t{each}" for each in rng.sample(range(task), rng.randint(2, 3))],
        }
        for task in range(3, size)
        if rng.random() < 1 / 3
    ]
    groups = [each["requires_any"] for each in choices if rng.random() < 0.2]
    return request | {"prerequisites": request["prerequisites"] + choices, "alternatives": groups}


def _routes(rng, size, seed):
    """Each goal has two or three ways to it, which are worth nothing themselves."""
    tasks, choices = [], []
    while len(tasks) < size - 2:
        ways = [f"t{len(tasks) + way}" for way in range(min(rng.randint(2, 3), size - len(tasks) - 1))]
        tasks += [{"id": way, "utility": 0, "cost": rng.randint(1, 100)} for way in ways]
        choices.append({"task": f"t{len(tasks)}", "requires_any": ways})
        tasks.append({"id": f"t{len(tasks)}", "utility": rng.randint(1, 100), "cost": rng.randint(1, 30)})
    request = {"tasks": tasks, "budget": sum(task["cost"] for task in tasks) // 6, "prerequisites": choices}
    return with_budgets(request | {"alternatives": [each["requires_any"] for each in choices]}, rng, 1)


def _correlated(rng, size, seed):
    """Five budgets, by the recipe of Chu and Beasley (1998): a task's utility follows what it takes."""
    rows = [[rng.randint(1, 1000) for _ in range(size)] for _ in range(5)]
    utility = [sum(amounts) // 5 + rng.randint(0, 500) for amounts in zip(*rows, strict=True)]
    share = rng.choice((0.25, 0.5, 0.75))
    return _request_of(utility, rows, [int(share * sum(row)) for row in rows])


def _request_of(utility, rows, capacities):
    ids = [f"t{task}" for task in range(len(utility))]
    return {
        "tasks": [{"id": i, "utility": u, "cost": c} for i, u, c in zip(ids, utility, rows[0], strict=True)],
        "budget": capacities[0],
        "other_budgets": [
            {"id": f"b{number}", "capacity": capacities[number], "tasks": ids, "amounts": rows[number]}
            for number in range(1, len(rows))
        ],
    }


def _tokens(rng, cost):
    return int(cost * rng.uniform(300, 3000))


def _shaped(structure, size, seed):
    return selection_problem(structure, "uncorrelated", size, seed)


KINDS = {
    "three budgets": lambda rng, n, seed: with_budgets(_shaped("free", n, seed), rng, 2),
    "five correlated budgets": _correlated,
    "story points and tokens": lambda rng, n, seed: with_budgets(
        family_problem("story points", n, seed), rng, 1, _tokens
    ),
    "layers, two budgets": lambda rng, n, seed: with_budgets(family_problem("layers", n, seed), rng, 1),
    "options": lambda rng, n, seed: with_options(_shaped("free", n, seed), rng),
    "routes, two budgets": _routes,
    "all rules": lambda rng, n, seed: with_budgets(with_options(_shaped("mixed", n, seed), rng), rng, 2),
}


def rules_problem(kind, size, seed=0):
    return KINDS[kind](random.Random(f"{kind} {size} {seed}"), size, seed)


def or_library(path):
    """One problem in OR-Library's format: tasks, budgets, optimum, utilities, amounts and capacities."""
    size, count, _, *numbers = map(int, path.read_text().split())
    size, count = int(size), int(count)
    utility, *rows = (numbers[row * size : (row + 1) * size] for row in range(count + 1))
    return _request_of(utility, rows, numbers[(count + 1) * size :])


def more_rules(options):
    def row(name, requests):
        races = [contest(sent, [*OPEN, *COMMERCIAL]) for sent in requests]
        everything.extend(races)
        return _row(name, races)

    columns = (
        "Problems",
        "Ours, ms",
        "Against the best open solver",
        "Against Gurobi or CPLEX",
        "We prove",
        "A peer proves",
    )
    for sizes, target in (((8, 16, 24), 5), ((50, 100, 200, 500), 2)):
        everything = []
        rows = [
            row(kind, [rules_problem(kind, size, seed) for size in sizes for seed in (SEED, SEED + 1)])
            for kind in KINDS
        ]
        title = f"More rules, {sizes[0]} to {sizes[-1]} tasks, {SECONDS} s limit (targets: {target} and 1)"
        print_table(title, columns, [*rows, _row("all", everything)])
    if paths := sorted((options.data / "multidimensional").glob("*.txt")) if options.data else []:
        print_table("Public problems", columns, (row(path.stem, [or_library(path)]) for path in paths))


def _row(name, races):
    return (
        name,
        geometric_mean(each.our_ms for each in races),
        *[geometric_mean(each.speed_up(peers) for each in races) for peers in (OPEN, COMMERCIAL)],
        f"{sum(each.we_proved for each in races)} of {len(races)}",
        sum(each.peer_proved for each in races),
    )
