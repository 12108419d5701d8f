"""`select_tasks` beside the strongest open solvers, which are not charged for building their models."""

import json
from statistics import geometric_mean
from typing import NamedTuple

from agent_task_planner import PlanRequest, select_tasks
from benchmarks.measuring import print_table
from benchmarks.planner_families import FAMILIES, deep_value, family_problem, layers_of_width
from benchmarks.planner_selection import SEED, timed
from benchmarks.planner_solvers import COMMERCIAL, KNAPSACKS, OPEN, SOLVERS

SECONDS = 2
SHIPPED = [*OPEN, *KNAPSACKS]
DEEP = ("layers", "value in the last layer", "value in late layers", "deep tree")


class Race(NamedTuple):
    our_ms: float
    we_proved: bool
    peer_ms: dict[str, float]
    """The whole limit, for one that gave no proof."""
    peer_proved: bool

    def speed_up(self, among):
        return min(self.peer_ms[name] for name in among if name in self.peer_ms) / self.our_ms


def contest(sent, names):
    request = PlanRequest.model_validate(sent | {"time_limit_seconds": SECONDS})
    our_ms, plan = timed(lambda: select_tasks(request))
    peer_ms, peer_proved = {}, False
    for name in names:
        if solve := SOLVERS[name](sent, SECONDS):
            ms, (utility, proved) = timed(solve)
            assert utility <= plan.upper_bound, name
            peer_ms[name] = min(ms, 1000 * SECONDS) if proved else 1000 * SECONDS
            peer_proved |= proved and ms <= 1000 * SECONDS
    return Race(our_ms, plan.optimal, peer_ms, peer_proved)


def _report(title, groups, names):
    def speed_up(races, among):
        return geometric_mean(race.speed_up(among) for race in races)

    rows = [
        (
            group,
            geometric_mean(race.our_ms for race in races),
            *[speed_up(races, [name]) for name in names],
            *([speed_up(races, SOLVERS)] if len(names) > 1 else []),
            f"{sum(race.we_proved for race in races)} of {len(races)}",
            sum(race.peer_proved for race in races),
        )
        for group, races in groups.items()
    ]
    against = [f"Against {name}" for name in names] + (["Against the best on each"] if len(names) > 1 else [])
    print_table(
        f"{title}, {SECONDS} s limit", ("Problems", "Ours, ms", *against, "We prove", "A peer proves"), rows
    )


def families(options):
    groups = {
        family: [contest(family_problem(family, size, SEED), SHIPPED) for size in (50, 150, 500, 2000)]
        for family in FAMILIES
    }
    everything = [race for races in groups.values() for race in races]
    if options.data:
        public = []
        for path in sorted((options.data / "selection").glob("*.json")):
            public.append(contest(json.loads(path.read_bytes())["request"], SHIPPED))
            groups.setdefault(f"{path.stem[:3]}…", []).append(public[-1])
        groups["all public"] = public
        everything += public
    _report("Selection beside the strongest solvers", groups | {"all": everything}, list(OPEN))
    print("\nTargets: 5 times the best on each, and no family under 1.5.")


def deep(options):
    seeds = range(SEED + 2, SEED + 5)
    groups = {
        f"{size:,} tasks": [
            contest(family_problem(family, size, seed), ["CP-SAT"]) for family in DEEP for seed in seeds
        ]
        for size in (60, 150, 400, 800, 1500)
    }
    groups["all"] = [race for races in groups.values() for race in races]
    _report("Selection on layers, late value and trees", groups, ["CP-SAT"])
    print("\nTarget: 8 times.")


def commercial(options):
    """Their size-limited wheels take up to 1,000 tasks and constraints."""
    groups = {
        family: [contest(family_problem(family, size, SEED + 7), COMMERCIAL) for size in (20, 50, 150, 400)]
        for family in FAMILIES
    }
    groups["all"] = [race for races in groups.values() for race in races]
    _report("Selection beside Gurobi and CPLEX", groups, list(COMMERCIAL))


def huge(options):
    def row(name, sent):
        request = PlanRequest.model_validate(sent)
        ms, plan = timed(lambda: select_tasks(request))
        return name, ms / 1000, 100 * (1 - plan.total_utility / plan.upper_bound)

    problems = {
        f"layers of {width:,}": layers_of_width(width, 25_000, SEED) for width in (25, 200, 1000, 2500)
    }
    problems |= {
        family: family_problem(family, 25_000, SEED) for family in ("deep tree", "value in late layers")
    }
    problems["value in the last of layers of 4,000"] = deep_value(4000, 25_000, SEED)
    columns = ("Graph", "Seconds", "Short of the upper bound, % (target for layers: 0.5)")
    print_table("25,000 tasks at the default limit", columns, (row(*each) for each in problems.items()))
