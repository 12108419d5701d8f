"""`plan_schedule` beside PyJobShop and CP-SAT, each with one worker and the time to build its model."""

import json
import subprocess
from contextlib import contextmanager
from statistics import geometric_mean, mean, median
from typing import NamedTuple

from agent_task_planner import ScheduleRequest, plan_schedule
from benchmarks import planner_schedule_peers
from benchmarks.measuring import installed, medians, print_table
from benchmarks.planner_projects import projects, public_projects, with_deadline
from benchmarks.planner_selection import REPEAT_BELOW_MS, SEED, timed
from harness.programs import script

SECONDS = 2
PEERS = ("pyjobshop==0.0.9", "ortools>=9.15,<9.16")


class Run(NamedTuple):
    ms: float
    value: int | None
    """The finish, or with a deadline the utility."""
    proved: bool
    validation_ms: float = 0


@contextmanager
def _peers():
    command = [script("python", installed("pyjobshop", *PEERS)), "-P", planner_schedule_peers.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def once(peer, request):
            print(json.dumps([peer, request, SECONDS]), file=process.stdin, flush=True)
            return Run(*json.loads(process.stdout.readline()))

        def run(peer, request):
            first = once(peer, request)
            if first.ms >= REPEAT_BELOW_MS:
                return first
            return first._replace(ms=median(once(peer, request).ms for _ in range(3)))

        once("PyJobShop", next(iter(projects(0, (20,)).values())))  # It is imported on first use.
        yield run


def _ours(sent, *rivals):
    sent = sent | {"time_limit_seconds": SECONDS}
    request = ScheduleRequest.model_validate(sent)
    ms, result = timed(lambda: plan_schedule(request))
    [validation_ms] = medians(lambda: ScheduleRequest.model_validate(sent), rounds=3)
    for rival in rivals:
        if "deadline" in sent:
            assert (rival.value or 0) <= result.upper_bound
            assert not rival.proved or result.total_utility <= rival.value
        else:
            assert rival.value is None or result.lower_bound <= rival.value
            assert not rival.proved or rival.value <= result.finish
    value = result.total_utility if "deadline" in sent else result.finish
    return Run(ms, value, result.optimal, validation_ms)


def _proved(runs):
    return sum(run.proved for run in runs)


def _speed_up(theirs, ours):
    return geometric_mean(peer.ms / our.ms for peer, our in zip(theirs, ours, strict=True))


def generated(options):
    groups = {}
    with _peers() as peer:
        for seed in (SEED, SEED + 1):
            for name, sent in projects(seed).items():
                rivals = peer("PyJobShop", sent), peer("CP-SAT", sent)
                race = (_ours(sent, *rivals), *rivals)
                for group in (
                    name.partition(",")[0],
                    "with shared files" if sent["resources"] else "without",
                    "all",
                ):
                    groups.setdefault(group, []).append(race)
    rows = []
    for name in sorted(groups, key=lambda name: (name == "all", not name[0].isdigit())):
        ours, pyjobshop, cp_sat = zip(*groups[name], strict=True)
        validated = [run._replace(ms=run.ms + run.validation_ms) for run in ours]
        rows.append(
            (
                name,
                geometric_mean(run.ms for run in ours),
                _speed_up(pyjobshop, ours),
                _speed_up(cp_sat, ours),
                _speed_up(cp_sat, validated),
                f"{_proved(ours)} of {len(ours)}",
                _proved(pyjobshop),
                _proved(cp_sat),
            )
        )
    columns = (
        "Projects",
        "Ours, ms",
        "Against PyJobShop",
        "Against CP-SAT",
        "With validation",
        "We prove",
        "PyJobShop proves",
        "CP-SAT proves",
    )
    print_table(f"Schedules of generated projects, {SECONDS} s limit", columns, rows)
    print("\nTargets: 150 times PyJobShop, 50 times CP-SAT, 97% proved.")


def public(options):
    if options.data is None:
        print("\nThe public projects need --data.")
        return
    targets = {
        "stg": "none worse; 97% proved",
        "psplib_j30": "none worse; 8 times",
        "psplib_j60": "within 1%",
        "psplib_j120": "within 5%",
    }
    with _peers() as peer:
        rows = [
            (*_public_row(options.data / "scheduling", name, peer), target)
            for name, target in targets.items()
        ]
    columns = (
        "Set",
        "Ours, ms",
        "Against PyJobShop",
        "We prove",
        "It proves",
        "We are worse than published",
        "Our excess, %",
        "Its excess, %",
        "Target",
    )
    print_table(f"Schedules of public projects, {SECONDS} s limit", columns, rows)


def _public_row(folder, name, peer):
    ours, theirs, known = [], [], []
    for sent, lower_bound, best_known in public_projects(folder, name).values():
        theirs.append(peer("PyJobShop", sent))
        ours.append(_ours(sent, theirs[-1], Run(0, best_known, False)))
        assert ours[-1].value >= lower_bound
        known.append(best_known)

    def excess(runs):
        return round(
            100 * mean(run.value / best - 1 for run, best in zip(runs, known, strict=True) if run.value), 2
        )

    return (
        name.removeprefix("psplib_").replace("stg", "STG"),
        geometric_mean(run.ms for run in ours),
        _speed_up(theirs, ours),
        f"{_proved(ours)} of {len(ours)}",
        _proved(theirs),
        sum(run.value > best for run, best in zip(ours, known, strict=True)),
        excess(ours),
        excess(theirs),
    )


def deadlines(options):
    sets = {"Generated": [with_deadline(sent, seed) for seed, sent in enumerate(projects(SEED).values())]}
    if options.data:
        known = list(public_projects(options.data / "scheduling", "psplib").values())[2::5]
        sets["Every fifth of PSPLIB"] = [
            with_deadline(sent, SEED, deadline=best_known * 2 // 3) for sent, _, best_known in known
        ]
    rows = []
    with _peers() as peer:
        for name, requests in sets.items():
            theirs = []
            ours = []
            for sent in requests:
                theirs.append(peer("CP-SAT", sent))
                ours.append(_ours(sent, theirs[-1]))
            leads = [our.value - (plain.value or 0) for our, plain in zip(ours, theirs, strict=True)]
            better, worse = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
            rows.append(
                (
                    name,
                    better,
                    worse,
                    _speed_up(theirs, ours),
                    f"{_proved(ours)} of {len(ours)}",
                    _proved(theirs),
                )
            )
    columns = ("Projects", "We are better", "We are worse (target: 0)", "Speed-up", "We prove", "It proves")
    print_table(f"With a deadline, beside plain CP-SAT, {SECONDS} s limit", columns, rows)
