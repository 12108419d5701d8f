"""Seeded problems of many shapes, and the plain CP-SAT model that the planner is compared with."""

import itertools
import random

from ortools.sat.python import cp_model

NUMBERS = {
    "small": lambda draw: (draw(1, 20), draw(1, 10)),
    "uncorrelated": lambda draw: (draw(1, 100), draw(1, 100)),
    "weakly correlated": lambda draw: (max((cost := draw(1, 1000)) + draw(-100, 100), 1), cost),
    "strongly correlated": lambda draw: ((cost := draw(1, 100)) + 10, cost),
    "inversely correlated": lambda draw: (utility := draw(1, 1000), utility + 100),
    "subset sum": lambda draw: (cost := draw(1, 1000), cost),
    "token costs": lambda draw: (draw(1, 100), draw(500, 100_000)),
    "large correlated": lambda draw: ((cost := draw(1, 100_000)) + 10_000, cost),
    "many ties": lambda draw: (draw(0, 3), draw(0, 3)),
}


def _pairs(rng, size, count):
    return [tuple(rng.sample(range(size), 2)) for _ in range(count)]


def _tree(rng, size, share=1.0):
    return [(task, rng.randrange(task)) for task in range(1, size) if rng.random() < share]


def _groups(size, members):
    groups = (range(start, min(start + members, size)) for start in range(0, size, members))
    return [pair for group in groups for pair in itertools.combinations(group, 2)]


def _features(rng, size):
    """The first half is groundwork for the second."""
    half = size // 2
    return [(task, rng.randrange(half)) for task in range(half, size) for _ in range(rng.randint(1, 3))]


def _wide(rng, size):
    """A third of the tasks each require four of the rest."""
    first = range(2 * size // 3)
    return [
        (task, need) for task in range(len(first), size) for need in rng.sample(first, min(len(first), 4))
    ]


def _layers(rng, size):
    return [(task, rng.randrange(max(task - 10, 0), task)) for task in range(1, size) for _ in range(2)]


# Each gives (prerequisites, conflicts).
STRUCTURES = {
    "free": lambda rng, n: ([], []),
    "chains": lambda rng, n: ([(task, task - 1) for task in range(n) if task % 5], []),
    "pairs": lambda rng, n: ([(task, task - 1) for task in range(1, n, 2)], []),
    "tree": lambda rng, n: (_tree(rng, n), []),
    "dag": lambda rng, n: (_tree(rng, n, 0.8) + _tree(rng, n, 0.7), []),
    "layers": lambda rng, n: (_layers(rng, n), []),
    "features": lambda rng, n: (_features(rng, n), []),
    "wide": lambda rng, n: (_wide(rng, n), []),
    "alternatives": lambda rng, n: ([], _groups(n, 4)),
    "sparse conflicts": lambda rng, n: ([], _pairs(rng, n, n // 2)),
    "many conflicts": lambda rng, n: ([], _pairs(rng, n, 2 * n)),
    "dense conflicts": lambda rng, n: ([], _pairs(rng, n, min(n * n // 6, 20_000))),
    "mixed": lambda rng, n: (_tree(rng, n, 0.5), _pairs(rng, n, n // 4)),
    "tangled": lambda rng, n: (_tree(rng, n, 0.6) + _tree(rng, n, 0.3), _pairs(rng, n, n)),
}

SHAPES = [
    *((structure, "uncorrelated") for structure in STRUCTURES),
    *(("free", numbers) for numbers in NUMBERS if numbers != "uncorrelated"),
    *(("mixed", numbers) for numbers in ("small", "strongly correlated", "token costs", "many ties")),
    ("alternatives", "weakly correlated"),
    ("dag", "token costs"),
]


def selection_problem(structure, numbers, size, seed=0):
    rng = random.Random(f"{structure} {numbers} {size} {seed}")
    amounts = [NUMBERS[numbers](rng.randint) for _ in range(size)]
    if structure == "features":
        amounts = [(0 if task < size // 2 else utility, cost) for task, (utility, cost) in enumerate(amounts)]
    prerequisites, conflicts = STRUCTURES[structure](rng, size)
    tasks = [{"id": f"t{task}", "utility": u, "cost": c} for task, (u, c) in enumerate(amounts)]
    rng.shuffle(tasks)
    return {
        "tasks": tasks,
        "budget": int(sum(cost for _, cost in amounts) * rng.uniform(0.2, 0.6)),
        "conflicts": [[f"t{first}", f"t{second}"] for first, second in conflicts],
        "prerequisites": [{"task": f"t{task}", "requires": f"t{need}"} for task, need in prerequisites],
    }


def uncertain_problem(size, seed, structure="mixed", numbers="small", share=0.4):
    """Chances from 0.3 to 1, and a budget of that share of all costs."""
    request = selection_problem(structure, numbers, size, seed)
    rng = random.Random(seed)
    for task in request["tasks"]:
        task["success_probability"] = round(rng.uniform(0.3, 1), 2)
    del request["budget"]
    return request | {"remaining_budget": int(share * sum(task["cost"] for task in request["tasks"]))}


def textbook_rows(request):
    """Each budget and each rule as ({id: coefficient}, at most). Options must form no ring."""
    yield {task["id"]: task["cost"] for task in request["tasks"]}, request["budget"]
    for other in request.get("other_budgets", ()):
        yield dict(zip(other["tasks"], other["amounts"], strict=True)), other["capacity"]
    for group in [*request.get("conflicts", ()), *request.get("alternatives", ())]:
        yield dict.fromkeys(group, 1), 1
    for each in request.get("prerequisites", ()):
        yield {each["task"]: 1} | dict.fromkeys(each.get("requires_any") or [each["requires"]], -1), 0


def textbook_model(model, request):
    """A Boolean for each task, and those rows."""
    taken = {task["id"]: model.new_bool_var(task["id"]) for task in request["tasks"]}
    for terms, most in textbook_rows(request):
        model.add(sum(coefficient * taken[name] for name, coefficient in terms.items()) <= most)
    model.maximize(sum(task["utility"] * taken[task["id"]] for task in request["tasks"]))
    return model, taken


def cp_sat_solution(model, taken, request, seconds, **parameters):
    """(utility, proved)"""
    solver = cp_model.CpSolver()
    for name, value in (parameters | {"max_time_in_seconds": seconds}).items():
        setattr(solver.parameters, name, value)
    status = solver.solve(model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return 0, False
    utility = sum(task["utility"] for task in request["tasks"] if solver.value(taken[task["id"]]))
    return utility, status == cp_model.OPTIMAL


def plain_cp_sat(request, seconds, workers=0):
    """With default parameters. By default it has a worker for each core."""
    return cp_sat_solution(
        *textbook_model(cp_model.CpModel(), request), request, seconds, num_workers=workers
    )
