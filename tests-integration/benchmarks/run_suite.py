"""The time from a plan to merged, checked work, beside the last release and beside a run with no check."""

import itertools
import random
import shlex
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import powerplan
from benchmarks.measuring import installed, medians, ours, print_table
from benchmarks.powerplan_setting import verdict
from harness.installing import RELEASE_0_2, released_source
from harness.programs import git, run, script
from harness.running import commit_all, repository, write_files
from powerplan.team.batches import Batches
from powerplan.team.caution import Caution
from powerplan.team.readiness import Readiness

_RELEASE = RELEASE_0_2[:7]
_SIDE_BY_SIDE = 12
"""Runs that only sleep. With many more, their git commands would wait for the processor."""
_PUBLIC_PLANS = 3
_PUBLIC_SIZES = range(20, 41)

# The release has no repairs: its second attempt does the work again.
_AGENT = """
if [ "$POWERPLAN_ROLE" = repair ]; then sleep 0.8; rm -f "$POWERPLAN_TASK.fault"; exit; fi
{work}
echo done > "$POWERPLAN_TASK.txt"
if rm "$FAULTS/$POWERPLAN_TASK" 2>/dev/null; then touch "$POWERPLAN_TASK.fault"; fi
"""
_FINDS_FAULTS = "! ls *.fault 2>/dev/null"
_BUSY = shlex.join([sys.executable, "-Sc", "import time\nwhile time.process_time() < 2: pass"])


class Work(NamedTuple):
    name: str
    plan: str
    agents: int


class Trial(NamedTuple):
    work: Work
    check: str = "sleep 2"
    failing: float = 0
    """The share of the tasks that fail the check once."""
    target: float = 1

    @property
    def name(self):
        check = {"true": "instant check", _BUSY: "2 s of processor"}.get(
            self.check
        ) or f"{self.check[6:]} s check"
        return f"{self.work.name}, {check}" + (f", {self.failing:.0%} failing" if self.failing else "")


def numbered(count, mark=""):
    return "## Phase 1: Work\n" + "".join(f"- [ ] T{n:03} {mark}Make part {n}\n" for n in range(1, count + 1))


def main(options):
    source = released_source(Path(tempfile.mkdtemp(dir=options.scratch)), RELEASE_0_2) / "packages"
    release = installed("powerplan-release", source / "planwork-core", source / "powerplan-mcp")
    commands = [script("powerplan", each) for each in (ours("powerplan-mcp"), release)]
    for part in (long_plans, wide_plan, busy, own_cost, one_landing):
        part(options, *commands)


def long_plans(options, command, release):
    chain, public = Work("Chain of 16", numbered(16), 4), _public_work(options)
    trials = [Trial(work, "sleep 6", target=2.5) for work in public]  # The longest go first.
    trials += [Trial(work, failing=0.1, target=1.7) for work in public]
    trials += [Trial(work, failing=0.25) for work in (*public, chain)]
    trials += [Trial(chain, target=1.6), *(Trial(work, "true") for work in (*public, chain))]
    _compare(options, "Four agents that sleep for 2 s", trials, command, release, _SIDE_BY_SIDE)


def wide_plan(options, command, release):
    """Eight agents keep git busy, so few of these run at once."""
    work = Work("32 independent", numbered(32, "[P] "), 8)
    trials = [Trial(work, failing=0.25), Trial(work, target=3.5), Trial(work, "true")]
    _compare(options, "Eight agents that sleep for 2 s", trials, command, release, 3)


def busy(options, command, release):
    trial = Trial(Work("12 independent", numbered(12, "[P] "), 4), _BUSY)
    _compare(options, "A check that uses the processor", [trial], command, release, 1)


def _compare(options, title, trials, command, release, side_by_side):
    trials = [trial for trial in trials if options.only.lower() in trial.name.lower()]
    if not trials:
        return
    timed = partial(_seconds, options)
    with ThreadPoolExecutor(side_by_side) as pool:
        # The two start together, and so meet the same noise.
        pairs = [[pool.submit(timed, each, trial) for each in (release, command)] for trial in trials]
        works = dict.fromkeys(trial.work for trial in trials)
        limits = {work: pool.submit(timed, command, Trial(work), "--no-check") for work in works}
    rows, gains = [], {}
    for trial, (theirs, mine) in zip(trials, pairs, strict=True):
        seconds, gain = mine.result(), theirs.result() / mine.result()
        over_limit = seconds / limits[trial.work].result()
        rows.append(
            (
                trial.name,
                seconds,
                theirs.result(),
                gain,
                trial.target,
                verdict(gain >= trial.target),
                over_limit,
            )
        )
        if trial.work.name.startswith("Public"):
            gains.setdefault(trial._replace(work=Work("All public plans", "", 0)), []).append(
                (gain, over_limit)
            )
    for trial, figures in gains.items():
        gain, over_limit = map(statistics.geometric_mean, zip(*figures, strict=True))
        rows.append((trial.name, None, None, gain, trial.target, verdict(gain >= trial.target), over_limit))
    columns = ("Work", "Now", _RELEASE, "Sooner by", "Target", "", "Times a run with no check")
    print_table(f"{title} (s)", columns, rows)


def _public_work(options):
    """The smallest that state their order and leave nothing to a person: both versions do all of those."""
    found = []
    for file in sorted(options.data.glob("[pc]*/*.md")) if options.data else ():
        text = file.read_text(encoding="utf-8")
        copy = write_files(Path(tempfile.mkdtemp(dir=options.scratch)), {"PLAN.md": text}) / "PLAN.md"
        readiness = Readiness.of(powerplan.PlanFile(copy, "bench"), unattended=True)
        count = sum(task.is_open for task in readiness.plan.tasks)
        if count not in _PUBLIC_SIZES or list(
            Caution(readiness, any_order=False).guesses(readiness.scope("all"))
        ):
            continue
        if len(Batches(readiness, by_phase=False).ahead(readiness.scope("all"))) == count:
            found.append((count, Work(f"Public: {file.stem.split('__')[1]} ({count})", text, 4)))
    return [work for _, work in sorted(found)[:_PUBLIC_PLANS]]


def _project(options, plan, check, files=0):
    folder = repository(Path(tempfile.mkdtemp(dir=options.scratch)) / "main")
    sources = {f"src/part{n // 40}/file{n}.py": f"NUMBER = {n}\n" * 50 for n in range(files)}
    git(folder, "config", "powerplan.check", check)
    return commit_all(write_files(folder, {"PLAN.md": plan, **sources}))


def _open_ids(folder):
    return [
        task["id"]
        for task in powerplan.export(powerplan.PlanFile(folder / "PLAN.md"))["tasks"]
        if not task["done"]
    ]


def _seconds(options, command, trial, *flags, work="sleep 2", files=0):
    folder = _project(options, trial.work.plan, f"{trial.check}; {_FINDS_FAULTS}", files)
    ids = _open_ids(write_files(folder.with_name("copy"), {"PLAN.md": trial.work.plan}))
    failing = random.Random(0).sample(ids, round(trial.failing * len(ids)))
    faults = write_files(folder.with_name("faults"), dict.fromkeys(failing, ""))
    arguments = ("--agents", trial.work.agents, *flags, "--", "sh", "-c", _AGENT.format(work=work))
    start = time.perf_counter()
    run(command, "run", *arguments, cwd=folder, env={"FAULTS": str(faults)}, timeout=1800)
    seconds = time.perf_counter() - start
    assert {path.stem for path in folder.glob("*.txt")} == set(ids), f"{command} left work in {trial.name}"
    assert not any(faults.glob("*")), f"{trial.name}: not every fault was made"
    return seconds


def own_cost(options, command, release):
    if options.only.lower() in "own cost":
        rows = []
        for count in (30, 300):
            trial = Trial(Work("Own cost", numbered(count, "[P] "), 4), "true")
            each = _seconds(options, command, trial, work="", files=2000) / count
            rows.append((count, each, 0.3, verdict(each <= 0.3)))
        title = "Own cost, with four instant agents, an instant check and 2,000 files (s)"
        print_table(title, ("Tasks", "A task", "At most", ""), rows)


def one_landing(options, *commands):
    if options.only.lower() in "land_task":
        pairs = [_Pair(options, command) for command in commands]
        now, before = medians(*(pair.land for pair in pairs), rounds=9, before=lambda nth: pairs[nth].work())
        title = "`powerplan land-task` after another worker's, with an instant check and 2,000 files (ms)"
        print_table(title, ("Now", _RELEASE, "Ratio"), [(now, before, now / before)])


class _Pair:
    """Two workers take turns, so each finds that the trunk has moved."""

    def __init__(self, options, command):
        main = _project(options, numbered(100, "[P] "), "true", files=2000)
        trees = [main.with_name(name) for name in ("ada", "bo")]
        for tree in trees:
            git(main, "worktree", "add", "-q", "-b", tree.name, tree)
        self._command = command
        self._turns = zip(itertools.cycle(trees), (f"T{n:03}" for n in itertools.count(1)))

    def work(self):
        self._tree, task = next(self._turns)
        run(self._command, "claim-task", task, "--agent", self._tree.name, cwd=self._tree)
        (self._tree / f"{task}.txt").write_text(task)

    def land(self):
        run(self._command, "land-task", "--message", "Work", "--agent", self._tree.name, cwd=self._tree)
