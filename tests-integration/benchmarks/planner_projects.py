"""Seeded projects to schedule, and public ones read as requests."""

import json
import math
import random

TEAMS = (2, 3, 4, 6, 8, 12, 16)
DURATIONS = {
    "story points": lambda rng: rng.choice((1, 2, 2, 3, 3, 3, 5, 5, 8, 13)),
    "minutes": lambda rng: max(round(rng.lognormvariate(math.log(30), 0.8)), 1),
}


def layered(rng, size, width):
    """(task, need) pairs: each task needs 1 to 3 of the layer above."""
    return [
        (task, need)
        for task in range(width, size)
        for need in rng.sample(
            range((task // width - 1) * width, task // width * width), min(rng.randint(1, 3), width)
        )
    ]


def _layers(rng, size):
    return layered(rng, size, max(round(math.sqrt(size) * rng.uniform(0.7, 2)), 3))


def _epics(rng, size):
    """Each has a design, parts that need it, and a task that joins them. Some wait for an earlier epic."""
    needs, joins, design = [], [], 0
    while design < size:
        join = min(design + rng.randint(4, 12), size - 1)
        if joins and rng.random() < 0.5:
            needs.append((design, rng.choice(joins)))
        for part in range(design + 1, join):
            needs += [(part, design if rng.random() < 0.7 else rng.randrange(design, part)), (join, part)]
        joins.append(join)
        design = join + 1
    return needs


def _backlog(rng, size):
    return [(task, rng.randrange(task)) for task in range(1, size) if rng.random() < 0.3]


GRAPHS = {"layers": _layers, "epics": _epics, "backlog": _backlog}


def project(graph, durations, size, seed=0, shared_files=False):
    rng = random.Random(f"{graph} {durations} {size} {seed} {shared_files}")
    request = {
        "tasks": [{"id": f"t{task}", "cost": DURATIONS[durations](rng)} for task in range(size)],
        "prerequisites": [{"task": f"t{a}", "requires": f"t{b}"} for a, b in GRAPHS[graph](rng, size)],
        "agents": rng.choice(TEAMS),
        "resources": [],
    }
    if shared_files:
        users = [[] for _ in range(size // 3)]
        for task in request["tasks"]:
            for file in rng.sample(users, rng.choice((0, 1, 1, 2))):
                file.append(task["id"])
        request["resources"] = [
            {"id": f"file{file}", "capacity": 1, "tasks": ids} for file, ids in enumerate(users) if ids
        ]
    return request


def projects(seed, sizes=(20, 50, 100, 200, 500)):
    """By name. Half have shared files."""
    return {
        f"{size} tasks, {graph}, {durations}{', files' if files else ''}": project(
            graph, durations, size, seed, files
        )
        for size in sizes
        for graph in GRAPHS
        for durations in DURATIONS
        for files in (False, True)
    }


def with_deadline(request, seed, deadline=None):
    """Utilities, a few conflicts, and by default time for about half of the work."""
    rng = random.Random(seed)
    tasks = [task | {"utility": rng.randint(1, 20)} for task in request["tasks"]]
    conflicts = [[task["id"] for task in rng.sample(tasks, 2)] for _ in range(len(tasks) // 20)]
    work = sum(task["cost"] for task in tasks)
    longest = max(task["cost"] for task in tasks)
    deadline = deadline or max(round(work / request["agents"] * rng.uniform(0.3, 0.7)), longest)
    return request | {"tasks": tasks, "conflicts": conflicts, "deadline": deadline}


def public_projects(folder, prefix):
    """By name: (request, published lower bound, best known finish)."""
    found = {}
    for path in sorted(folder.glob(f"{prefix}*.json")):
        known = json.loads(path.read_bytes())
        tasks = known["tasks"]
        request = {
            "tasks": [{"id": task["id"], "cost": task["duration"]} for task in tasks],
            "prerequisites": [
                {"task": task["id"], "requires": need} for task in tasks for need in task["needs"]
            ],
            "resources": [_resource(tasks, *each) for each in enumerate(known.get("capacities", ()))],
        }
        if "bounds_by_agents" not in known:
            found[path.stem] = request, known["lower_bound"], known["best_known"]
        for agents, bounds in known.get("bounds_by_agents", {}).items():
            found[f"{path.stem}, {agents} agents"] = request | {"agents": int(agents)}, *bounds
    return found


def _resource(tasks, number, capacity):
    uses = {task["id"]: task["uses"][number] for task in tasks if task["uses"][number]}
    return {"id": f"r{number}", "capacity": capacity, "tasks": list(uses), "amounts": list(uses.values())}
