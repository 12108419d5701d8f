"""What each way of choosing the next task gains on average, worked out over every outcome."""

from functools import cache
from statistics import fmean, median
from unittest.mock import patch

from agent_task_planner.planner import NextActionRequest, PlanRequest, plan_next_action, select_tasks
from agent_task_planner.replan import advice
from benchmarks.measuring import medians, print_table
from benchmarks.planner_problems import uncertain_problem

PROBLEMS_BY_SIZE = {6: 40, 8: 40, 10: 40, 12: 40, 14: 30, 17: 10}
STRUCTURES = ("mixed", "tree", "dag", "features", "chains", "pairs")


def losses(options):
    policies = {
        "Fixed plan": (_fixed_plan, None),
        "Greedy, by expected utility per cost": (_greedy, None),
        "Plain re-planning": (_replanning, None),
        "Our lookahead alone": (_lookahead, "under 0.2"),
        "plan_next_action": (_advice, "0"),
    }
    lost = {name: [] for name in policies}
    for size, count in PROBLEMS_BY_SIZE.items():
        for seed in range(count):
            problem = uncertain_problem(size, seed, "mixed" if seed % 2 else STRUCTURES[seed // 2 % 6])
            best = plan_next_action(NextActionRequest.model_validate(problem))
            assert best.optimal
            for name, (policy, _) in policies.items():
                shortfall = best.expected_utility - _expected_utility(problem, policy)
                assert shortfall > -1e-6, "a policy beat the one called optimal"
                lost[name].append(100 * abs(round(shortfall, 6)) / (best.expected_utility or 1))
    print_table(
        f"Share of the optimal expected utility lost, on {sum(PROBLEMS_BY_SIZE.values())} problems of "
        f"{min(PROBLEMS_BY_SIZE)} to {max(PROBLEMS_BY_SIZE)} tasks",
        ("Policy", "Mean, %", "Target", "Worst, %"),
        [(name, fmean(lost[name]), target, max(lost[name])) for name, (_, target) in policies.items()],
    )


def speed(options):
    cases = [(24, structure) for structure in (*STRUCTURES, "wide")] + [
        (size, "mixed") for size in (12, 32, 50, 200, 1000)
    ]
    print_table(
        "plan_next_action on 9 problems of each kind",
        ("Live tasks", "Shape", "Median, ms", "Worst, ms", "Proved optimal", "Target"),
        (_speed_row(size, structure) for size, structure in cases),
    )


def _speed_row(size, structure):
    requests = [
        NextActionRequest.model_validate(uncertain_problem(size, seed, structure)) for seed in range(9)
    ]
    results = {}
    times = [
        medians(lambda seed=seed: results.update({seed: plan_next_action(requests[seed])}), rounds=1)[0]
        for seed in range(9)
    ]
    target = "all proved, typically in 100 ms" if size <= 24 else None
    return size, structure, median(times), max(times), sum(each.optimal for each in results.values()), target


def _expected_utility(problem, policy):
    tasks = {task["id"]: task for task in problem["tasks"]}

    @cache
    def value(succeeded, failed):
        budget = problem["remaining_budget"] - sum(tasks[name]["cost"] for name in succeeded | failed)
        now = problem | {"remaining_budget": budget, "succeeded": sorted(succeeded), "failed": sorted(failed)}
        name = policy(now, problem)
        if name is None:
            return 0
        assert name in [task["id"] for task in _ready(now)]
        chance = tasks[name]["success_probability"]
        won = tasks[name]["utility"] + value(succeeded | {name}, failed)
        return chance * won + (1 - chance) * value(succeeded, failed | {name})

    return value(frozenset(), frozenset())


def _ready(now):
    attempted = {*now["succeeded"], *now["failed"]}
    closed = attempted.union(*(pair for pair in now["conflicts"] if attempted.intersection(pair)))
    closed.update(each["task"] for each in now["prerequisites"] if each["requires"] not in now["succeeded"])
    return [
        task for task in now["tasks"] if task["id"] not in closed and task["cost"] <= now["remaining_budget"]
    ]


def _fixed_plan(now, start):
    constraints = {name: start[name] for name in ("tasks", "conflicts", "prerequisites")}
    plan = select_tasks(PlanRequest(budget=start["remaining_budget"], **constraints))
    ready = {task["id"] for task in _ready(now)}
    return next((name for name in plan.execution_order if name in ready), None)


def _greedy(now, start):
    best = max(
        _ready(now), key=lambda task: task["utility"] * task["success_probability"] / task["cost"], default={}
    )
    return best.get("id")


def _replanning(now, start):
    return _advice(now | {"tasks": [task | {"success_probability": 1} for task in now["tasks"]]}, start)


def _lookahead(now, start):
    with patch.object(advice, "_MOVES_BY_SIZE", ()):
        return _advice(now, start)


def _advice(now, start):
    return plan_next_action(NextActionRequest.model_validate(now)).action
