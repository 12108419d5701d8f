"""`select_tasks` against the plain CP-SAT model, built and solved in the same run."""

import json
import time
from statistics import geometric_mean, median
from typing import NamedTuple

from agent_task_planner.planner import PlanRequest, select_tasks
from benchmarks.measuring import medians, print_table
from benchmarks.planner_problems import SHAPES, plain_cp_sat, selection_problem

SEED = 100
"""The engines were tuned on other seeds."""
REPEAT_BELOW_MS = 100
PLAIN = "plain CP-SAT with one worker"


class Race(NamedTuple):
    name: str
    plain_ms: float
    our_ms: float
    validation_ms: float
    plain_proved: bool
    we_proved: bool
    utility: int

    @property
    def share_of_allowance(self):
        return self.our_ms / (2 * self.plain_ms + 5)


def small(options):
    _generated("4 to 24 tasks", (4, 8, 12, 16, 20, 24), target=20)


def medium(options):
    _generated("50 to 1,000 tasks", (50, 100, 200, 500, 1000), target=10)


def public(options):
    if options.data is None:
        print("\nThe public selection problems need --data.")
        return
    races = []
    for path in sorted((options.data / "selection").glob("*.json")):
        known = json.loads(path.read_bytes())
        races.append(race := _race(path.stem, known["request"], seconds=10))
        assert not race.we_proved or race.utility == known["optimum"], path
    families = sorted({race.name[:3] for race in races})
    groups = {f"{start}…": [race for race in races if race.name.startswith(start)] for start in families}
    _report("Public problems", groups, target=10, seconds=10)
    slowest = max(races, key=lambda race: race.our_ms)
    print(f"Our slowest: {slowest.name}, {slowest.our_ms:,.0f} ms (target: all proved within 10,000 ms).")


def _generated(title, sizes, target):
    groups = {
        f"{size:,} tasks": [
            _race(f"{size} tasks, {', '.join(shape)}", selection_problem(*shape, size, SEED), seconds=2)
            for shape in SHAPES
        ]
        for size in sizes
    }
    _report(f"{title}, {len(SHAPES)} shapes", groups, target, seconds=2)


def _race(name, sent, seconds):
    limited = sent | {"time_limit_seconds": seconds}
    request = PlanRequest.model_validate(limited)
    plain_ms, (plain_utility, plain_proved) = timed(lambda: plain_cp_sat(sent, seconds, workers=1))
    our_ms, plan = timed(lambda: select_tasks(request))
    assert plan.upper_bound >= plain_utility, name
    assert not plain_proved or plan.total_utility <= plain_utility, name
    [validation_ms] = medians(lambda: PlanRequest.model_validate(limited), rounds=3)
    return Race(name, plain_ms, our_ms, validation_ms, plain_proved, plan.optimal, plan.total_utility)


def timed(solve, enough_ms=REPEAT_BELOW_MS):
    """Processor time, since every contender has one worker, and the result."""
    times = []
    while len(times) < 5 and sum(times) < enough_ms:
        start = time.process_time()
        result = solve()
        times.append((time.process_time() - start) * 1000)
    return median(times), result


def _report(title, groups, target, seconds):
    everything = [race for races in groups.values() for race in races]
    rows = [
        (
            name,
            geometric_mean(race.plain_ms for race in races),
            geometric_mean(race.our_ms for race in races),
            geometric_mean(race.plain_ms / race.our_ms for race in races),
            target if races is everything else None,
            geometric_mean(race.plain_ms / (race.our_ms + race.validation_ms) for race in races),
            f"{sum(race.plain_proved for race in races)} of {len(races)}",
            sum(race.we_proved for race in races),
        )
        for name, races in (groups | {"all": everything}).items()
    ]
    columns = (
        "Problems",
        "Plain, ms",
        "Ours, ms",
        "Speed-up",
        "Target",
        "With validation",
        "Plain proves",
        "We prove",
    )
    print_table(f"{title}: geometric means against {PLAIN}, {seconds} s limit", columns, rows)
    worst = max(everything, key=lambda race: race.share_of_allowance)
    print(
        f"\nSlower than twice plain plus 5 ms: {sum(race.share_of_allowance > 1 for race in everything)} "
        f"(target: 0). Worst: {worst.name}, {worst.our_ms:,.1f} ms against {worst.plain_ms:,.1f} ms."
    )
