"""A landing beside the same work by hand, and a run beside the best possible schedule."""

import itertools
import json
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import powerplan
from agent_task_planner import ScheduleRequest, plan_schedule
from benchmarks.measuring import medians, print_table
from benchmarks.powerplan_setting import our_command, server, verdict
from harness.landing import project
from harness.programs import git, run

_CHECK = "true"
_WORKERS = 4


def landing(options):
    columns = ("Tasks", "Through", "`land_task`", "By hand", "Ratio", "At most", "", "Git, with no tick")
    rows = (row for count in (100, 1000) for row in _landings(options, count))
    print_table("A landing, after another worker's (ms)", columns, rows)


def _landings(options, count):
    """By hand, the plan needs the merge driver, since the two ticks are neighbours."""
    plan = "### v0.1.0 - Work\n" + "".join(f"- [ ] Do {n} [id: t{n}]\n" for n in range(count))
    teams = [_Pair(options, plan) for _ in range(5)]
    with server(our_command(), teams[1].main / "PLAN.md") as client:
        ways = (
            lambda tree, task: powerplan.land_task(teams[0].files[tree], message=task),
            lambda tree, task: client.call("land_task", message=task, agent=tree.name, plan_path=str(tree)),
            lambda tree, task: run(
                our_command(), "land-task", "--message", task, "--agent", tree.name, cwd=tree
            ),
            _by_hand,
            _git_alone,
        )
        landers = (team.lander(way) for team, way in zip(teams, ways, strict=True))
        *ours, by_hand, alone = medians(*landers, before=lambda nth: teams[nth].work(claims=nth < 3))
    for name, mine in zip(("Library", "MCP", "CLI"), ours, strict=True):
        yield count, name, mine, by_hand, mine / by_hand, 1.5, verdict(mine <= 1.5 * by_hand), alone


class _Pair:
    """Two workers take turns, so each finds that the trunk has moved."""

    def __init__(self, options, plan):
        folder = Path(tempfile.mkdtemp(dir=options.scratch))
        self.main = project(folder / "main", plan, _CHECK)
        run(our_command(), "install-merge-driver", cwd=self.main)
        self.files = {}
        for name in ("ada", "bo"):
            git(self.main, "worktree", "add", "-q", "-b", name, folder / name)
            self.files[folder / name] = powerplan.PlanFile(folder / name, name)
        self._turns = zip(itertools.cycle(self.files), (f"t{n}" for n in itertools.count()))

    def work(self, claims):
        tree, task = self._now = next(self._turns)
        if claims:
            powerplan.claim_task(self.files[tree], task)
        (tree / f"{task}.txt").write_text(task)

    def lander(self, way):
        return lambda: way(*self._now)


def _by_hand(tree, task):
    plan = tree / "PLAN.md"
    plan.write_text(plan.read_text().replace(f"[ ] Do {task[1:]} ", f"[x] Do {task[1:]} "))
    _git_alone(tree, task)


def _git_alone(tree, task):
    for command in ("git add -A", f"git commit -qm {task}", "git merge -q --no-edit main", f"sh -c {_CHECK}"):
        subprocess.run(command.split(), cwd=tree, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(
        ["git", "merge", "-q", "--no-ff", "--no-edit", tree.name], cwd=tree.parent / "main", check=True
    )


def team_run(options):
    columns = ("Plan", "Run", "Best possible", "Ratio", "At most", "")
    shapes = {"Independent": 0, "Up to one need each": 2, "Up to three needs each": 4}
    rows = (
        _run(options, name, needs, random.Random(seed)) for seed, (name, needs) in enumerate(shapes.items())
    )
    print_table(f"{_WORKERS} workers, 40 tasks of 1 to 5 s (s)", columns, rows)


def _run(options, name, needs, chance):
    """The best possible is the planner's proved lower bound, with no time for git."""
    costs = {f"t{n}": chance.randint(1, 5) for n in range(40)}
    ids = list(costs)
    needed = {id: chance.sample(ids[:n], min(n, chance.randrange(needs or 1))) for n, id in enumerate(ids)}
    lines = (
        f"- [ ] Do {id} [id: {id}] [cost: {cost}]" + f" [needs: {', '.join(needed[id])}]" * bool(needed[id])
        for id, cost in costs.items()
    )
    main = project(
        Path(tempfile.mkdtemp(dir=options.scratch), "main"), "\n".join(("# Plan", *lines, "")), _CHECK
    )
    sleeps = " ".join(f"{id}) sleep {cost};;" for id, cost in costs.items())
    agent = (shutil.which("sh"), "-c", f"case $POWERPLAN_TASK in {sleeps} esac; echo > $POWERPLAN_TASK.txt")
    command = our_command()  # The first call installs it.
    start = time.perf_counter()
    result = run(command, "run", "--json", "--agents", _WORKERS, "--", *agent, cwd=main)
    seconds = time.perf_counter() - start
    assert len(json.loads(result.stdout)["landed"]) == len(costs)
    request = {
        "tasks": [{"id": id, "cost": cost} for id, cost in costs.items()],
        "prerequisites": [{"task": id, "requires": each} for id in ids for each in needed[id]],
        "agents": _WORKERS,
    }
    best = plan_schedule(ScheduleRequest.model_validate(request)).lower_bound
    return name, seconds, best, seconds / best, 1.15, verdict(seconds <= 1.15 * best)
