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


def feasible_plans(request):
    """Each as (utility, cost, ids)."""
    for size in range(len(request["tasks"]) + 1):
        for tasks in combinations(request["tasks"], size):
            ids = {task["id"] for task in tasks}
            cost = sum(task["cost"] for task in tasks)
            if (
                cost <= request["budget"]
                and not any(ids.issuperset(pair) for pair in request["conflicts"])
                and all(each["requires"] in ids for each in request["prerequisites"] if each["task"] in ids)
            ):
                yield sum(task["utility"] for task in tasks), cost, ids


def best_figures(request):
    """The most utility, and the least that it can cost."""
    utility, saving = max((utility, -cost) for utility, cost, _ in feasible_plans(request))
    return utility, -saving


def action_values(request):
    """The expected utility of attempting each task now and acting best from then on. None is stopping."""
    needs = {task["id"]: set() for task in request["tasks"]}
    for each in request["prerequisites"]:
        needs[each["task"]].add(each["requires"])

    @cache
    def values(succeeded, attempted, budget):
        found = {None: 0.0}
        for task in request["tasks"]:
            name, chance = task["id"], task.get("success_probability", 1)
            tried, left = attempted | {name}, budget - task["cost"]
            clash = any(name in pair and tried.issuperset(pair) for pair in request["conflicts"])
            gone = name in attempted or name in request.get("cancelled", ())
            if left >= 0 and needs[name] <= succeeded and not clash and not gone:
                won = task["utility"] + max(values(succeeded | {name}, tried, left).values())
                found[name] = chance * won + (1 - chance) * max(values(succeeded, tried, left).values())
        return found

    succeeded = frozenset(request.get("succeeded", ()))
    attempted = succeeded.union(request.get("failed", ()), request.get("running", ()))
    return values(succeeded, attempted, request["remaining_budget"])
