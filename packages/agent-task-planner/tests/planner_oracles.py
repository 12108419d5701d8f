"""Slow, obvious answers to compare the planner with, and the requests to ask."""

from functools import cache
from itertools import combinations

from hypothesis import strategies as st

HUGE = 2**52
SCALES = [
    st.integers(0, 2),
    st.integers(0, 12),
    st.integers(0, 100_000),
    st.integers(HUGE - 5, HUGE + 5),
    st.one_of(st.integers(0, 3), st.integers(HUGE - 3, HUGE)),
]


def request_of(budget, *tasks, conflicts=(), needs=(), **more):
    """Tasks are (id, utility, cost, chance?) and needs are (task, requires)."""
    fields = ("id", "utility", "cost", "success_probability")
    return {
        "budget": budget,
        "tasks": [dict(zip(fields, task, strict=False)) for task in tasks],
        "conflicts": [list(pair) for pair in conflicts],
        "prerequisites": [{"task": task, "requires": required} for task, required in needs],
        **more,
    }


def as_next(request, **more):
    rest = {name: value for name, value in request.items() if name != "budget"}
    return {**rest, "remaining_budget": request["budget"], **more}


@st.composite
def requests(draw, most=9, chances=False):
    """Ties, zeros, huge numbers, repeated constraints and self-conflicts are all common here."""
    size = draw(st.integers(1, most))
    scales = st.sampled_from(SCALES[:3] if chances else SCALES)
    utility, cost = draw(scales), draw(scales)
    chance = [st.sampled_from([1, 0.5, 0.9, 0.25, 0.7, 1, 0.05, 0])] * chances
    tasks = [(f"t{task}", *draw(st.tuples(utility, cost, *chance))) for task in range(size)]
    pair = st.tuples(st.integers(0, size - 1), st.integers(0, size - 1))
    conflicts = draw(st.lists(pair, max_size=draw(st.sampled_from([0, 2, size, 4 * size]))))
    needs = draw(
        st.lists(pair, min_size=size // 2 * chances, max_size=draw(st.sampled_from([size, 2 * size])))
    )
    budget = sum(task[2] for task in tasks) * draw(st.sampled_from([5, 3, 7, 4, 10, 1, 0])) // 10
    return request_of(
        min(budget + draw(st.integers(0, 2)), 2**53),
        *draw(st.permutations(tasks)),
        conflicts=[(f"t{first}", f"t{second}") for first, second in conflicts],
        needs=[(f"t{max(each)}", f"t{min(each)}") for each in needs if each[0] != each[1]],
    )


@st.composite
def with_more_rules(draw, plain):
    """Adds other budgets, options that may form rings, alternatives and retries."""
    request = draw(plain)
    ids = [task["id"] for task in request["tasks"]]
    some = st.lists(st.sampled_from(ids), min_size=1, max_size=3)
    request["prerequisites"] = request["prerequisites"][:: draw(st.sampled_from([1, 2, 9]))] + [
        {"task": draw(st.sampled_from(ids)), "requires_any": options}
        for options in draw(st.lists(some, max_size=draw(st.sampled_from([0, 2, len(ids) + 2]))))
    ]
    request["alternatives"] = draw(st.lists(some, max_size=2))
    request["other_budgets"] = []
    for name in ("tokens", "money")[: draw(st.integers(0, 2))]:
        amounts = draw(st.lists(draw(st.sampled_from(SCALES)), min_size=len(ids), max_size=len(ids)))
        capacity = min(sum(amounts) * draw(st.sampled_from([5, 3, 7, 12])) // 10, 2**53)
        request["other_budgets"].append({"id": name, "capacity": capacity, "tasks": ids, "amounts": amounts})
    for task in request["tasks"]:
        task["max_attempts"] = draw(st.sampled_from([1, 1, 1, 2, 3]))
    return request


def any_requests(most=9, chances=False):
    return st.one_of(requests(most, chances), with_more_rules(requests(most, chances)))


def can_start(request, name, done):
    return all(
        not done.isdisjoint(each.get("requires_any") or [each["requires"]])
        for each in request["prerequisites"]
        if each["task"] == name
    )


def fits_other_budgets(request, attempts):
    return all(
        sum(other["amounts"][other["tasks"].index(name)] for name in attempts) <= other["capacity"]
        for other in request.get("other_budgets", ())
    )


def feasible_plans(request):
    """Each as (utility, cost, ids)."""
    for size in range(len(request["tasks"]) + 1):
        for tasks in combinations(request["tasks"], size):
            ids = {task["id"] for task in tasks}
            cost = sum(task["cost"] for task in tasks)
            if (
                cost <= request["budget"]
                and not any(ids.issuperset(pair) for pair in request["conflicts"])
                and all(len(ids.intersection(group)) < 2 for group in request.get("alternatives", ()))
                and fits_other_budgets(request, ids)
                and _has_an_order(request, ids)
            ):
                yield sum(task["utility"] for task in tasks), cost, ids


def _has_an_order(request, ids):
    done = set()
    while ready := {name for name in ids - done if can_start(request, name, done)}:
        done |= ready
    return done == ids


def best_figures(request):
    """The most utility, and the least that it can cost."""
    utility, saving = max((utility, -cost) for utility, cost, _ in feasible_plans(request))
    return utility, -saving


def action_values(request):
    """The expected utility of attempting each task now and acting best from then on. None is stopping."""
    earlier = [*request.get("succeeded", ()), *request.get("failed", ()), *request.get("running", ())]
    running = set(request.get("running", ()))

    def is_open(task, succeeded, attempts):
        name, tried = task["id"], [*earlier, *attempts]
        groups = [group for group in request.get("alternatives", ()) if name in group]
        return (
            name not in {*succeeded, *running, *request.get("cancelled", ())}
            and tried.count(name) < task.get("max_attempts", 1)
            and not any(name in pair and {name, *tried}.issuperset(pair) for pair in request["conflicts"])
            and all((succeeded | running).isdisjoint(group) for group in groups)
            and can_start(request, name, succeeded)
            and fits_other_budgets(request, [*attempts, name])
        )

    @cache
    def values(succeeded, attempts, budget):
        found = {None: 0.0}
        for task in request["tasks"]:
            name, chance, left = task["id"], task.get("success_probability", 1), budget - task["cost"]
            if left >= 0 and is_open(task, succeeded, attempts):
                tried = tuple(sorted([*attempts, name]))
                won = task["utility"] + max(values(succeeded | {name}, tried, left).values())
                found[name] = chance * won + (1 - chance) * max(values(succeeded, tried, left).values())
        return found

    return values(frozenset(request.get("succeeded", ())), (), request["remaining_budget"])
