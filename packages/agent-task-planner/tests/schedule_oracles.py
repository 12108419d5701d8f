"""Slow, obvious answers about schedules, and the requests to ask."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations

from hypothesis import strategies as st


def exact(number):
    return Fraction(str(number))


def schedule_request(*tasks, needs=(), **more):
    """Tasks are (id, cost, utility?) and needs are (task, requires)."""
    return {
        "tasks": [dict(zip(("id", "cost", "utility"), task, strict=False)) for task in tasks],
        "prerequisites": [{"task": task, "requires": required} for task, required in needs],
        **more,
    }


@st.composite
def schedule_requests(draw, most=6, deadline=False):
    """Milestones, ties, running tasks and tight resources are all common here."""
    size = draw(st.integers(1, most))
    ids = [f"t{task}" for task in range(size)]
    costs = st.sampled_from(
        draw(st.sampled_from([(2, 3, 0, 1, 5, 4, 7), (0.1, 0.2, 0.3, 0, 0.75), (2, 4, 6)]))
    )
    tasks = [(name, draw(costs), draw(st.sampled_from((3, 1, 0, 2.5, 5)))) for name in ids]
    pair = st.tuples(st.sampled_from(ids), st.sampled_from(ids))
    needs = [(max(each), min(each)) for each in draw(st.lists(pair, max_size=size)) if each[0] != each[1]]
    resources = []
    for name in range(draw(st.integers(0, 3))):
        users = draw(st.lists(st.sampled_from(ids), unique=True, min_size=min(size, 2)))
        capacity = draw(st.sampled_from((1, 2, 3.5)))
        amount = st.sampled_from([each for each in (1, 2, 1.5, 0, 3.5) if each <= capacity])
        amounts = [draw(amount) for _ in users]
        resources.append({"id": f"r{name}", "capacity": capacity, "tasks": users, "amounts": amounts})
    more = {"agents": draw(st.sampled_from((2, 3, 1, None))), "resources": resources}
    more["running"] = draw(st.lists(st.sampled_from(ids), max_size=1))
    if deadline:
        more["deadline"] = round(
            sum(task[1] for task in tasks) * draw(st.sampled_from((0.4, 0.25, 0.6, 0))), 2
        )
        more["conflicts"] = draw(st.lists(pair, max_size=2))
        more["required"] = draw(st.lists(st.sampled_from(ids), max_size=1))
    return schedule_request(*draw(st.permutations(tasks)), needs=needs, **more)


class Rules:
    def __init__(self, request):
        self.request, self.running = request, request.get("running", [])
        self.cost = {task["id"]: exact(task["cost"]) for task in request["tasks"]}
        self.needs = {name: set() for name in self.cost}
        for each in request["prerequisites"]:
            if each["task"] not in self.running:
                self.needs[each["task"]].add(each["requires"])
        self.pools = [(request.get("agents") or len(self.cost), dict.fromkeys(self.cost, 1))]
        for each in request.get("resources", ()):
            amounts = map(exact, each.get("amounts") or [1] * len(each["tasks"]))
            self.pools.append(
                (exact(each["capacity"]), Counter(dict(zip(each["tasks"], amounts, strict=True))))
            )

    def allow(self, starts):
        for task, start in starts.items():
            if any(need not in starts or starts[need] + self.cost[need] > start for need in self.needs[task]):
                return False
            at_work = [each for each in starts if starts[each] <= start < starts[each] + self.cost[each]]
            if any(sum(uses[each] for each in at_work) > capacity for capacity, uses in self.pools):
                return False
        return True

    def schedules(self, ids):
        """Every order, each task as early as it can go. An optimal schedule is among these."""
        for order in permutations([task for task in ids if task not in self.running]):
            starts = dict.fromkeys(self.running, 0)
            for task in order:
                if not self.needs[task] <= set(starts):
                    break
                times = sorted({0, *(start + self.cost[each] for each, start in starts.items())})
                starts[task] = next(time for time in times if self.allow(starts | {task: time}))
            else:
                yield {task: start + self.cost[task] for task, start in starts.items()}

    def earliest_finish(self):
        return min(max(ends.values()) for ends in self.schedules(self.cost))

    def most_utility(self):
        """None if the required tasks cannot be done."""
        request, deadline = self.request, exact(self.request["deadline"])
        utility = {task["id"]: exact(task["utility"]) for task in request["tasks"]}
        may_overrun = set(self.running) - set(request["required"])
        choices = [
            (sum(utility[task] for task in ids if self.cost[task] <= deadline), ids)
            for size in range(len(utility) + 1)
            for ids in combinations(utility, size)
            if set(ids) >= {*request["required"], *self.running}
            and not any(set(ids) >= set(pair) for pair in request["conflicts"])
        ]
        for total, ids in sorted(choices, reverse=True):
            for ends in self.schedules(ids):
                if all(end <= deadline or task in may_overrun for task, end in ends.items()):
                    return total
        return None
