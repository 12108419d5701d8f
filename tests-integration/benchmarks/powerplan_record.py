"""The team record: clones that race, a claim's cost as a team and its history grow, and the model test."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

import powerplan
from benchmarks.measuring import medians, print_table
from benchmarks.powerplan_plans import graph
from benchmarks.powerplan_setting import our_command, project, server, toggler, verdict
from harness.programs import git
from harness.team_model import Model
from powerplan.storage.record.remote import RemoteStore

CLONES, TASKS = 8, 1_000
WORKTREES, EVENTS = 50, 100_000
MODEL_RUNS, MODEL_STEPS = 40, 250

# Prints what it was given, how often each kind of call started a fetch or a push, and its longest wait.
_RACER = """
import collections, json, sys, time, powerplan
plan, taken, trips = powerplan.PlanFile(".", sys.argv[1]), [], collections.Counter()

def count(event, details):
    if event == "subprocess.Popen":
        trips.update(f"{call} {word}" for word in details[1] if word in ("fetch", "push"))

sys.addaudithook(count)
longest = 0
while True:
    call, start = "claim", time.monotonic()
    task = powerplan.claim_task(plan)["task"]
    longest = max(longest, time.monotonic() - start)
    if not task:
        break
    taken.append(task["id"])
    if sys.argv[2] == "finish":
        call = "finish"
        powerplan.complete_task(plan, task["id"])
print(json.dumps([taken, trips, longest]))
"""


def record_claims(options):
    """After a finish, as in a worker's loop, the plan has changed and its order is worked out anew."""
    settings = {
        "One checkout": lambda plan: plan,
        f"{WORKTREES} worktrees": _among_worktrees,
        f"{EVENTS:,} past events": _after_many_events,
    }
    rows = []
    for name, prepare in settings.items():
        plan = prepare(project(options, graph(TASKS)[0]))
        with server(our_command(), plan) as client:
            for ending in ("release_task", "complete_task"):
                write, claim = _write_and_claim(client, ending)
                rows.append(
                    (name, f"`{ending}`", claim, write, claim / write, 2, verdict(claim <= 2 * write))
                )
    columns = ("", "Claim after", "Claim", "Write", "Ratio", "At most", "")
    print_table(f"A local claim among {TASKS:,} tasks with dependencies (ms)", columns, rows)


def _write_and_claim(client, ending):
    def claim():
        return client.call("claim_task", agent="ada").data["task"]["id"]

    def prepare(position):
        """The timed write comes between two claims, so the first of these takes that change in."""
        if position == 1:
            client.call(ending, task=claim(), agent="ada")
        elif held:
            client.call("release_task", task=held.pop(), agent="ada")

    held = []
    write = toggler(client, task=f"t{TASKS - 1}", force=True)
    times = medians(write, lambda: held.append(claim()), rounds=41, before=prepare)
    prepare(0)
    return times


def _among_worktrees(plan):
    """Each has finished one task and holds another. Gives the plan in one more."""
    for number in range(WORKTREES + 1):
        folder = plan.parent.with_name(f"{plan.parent.name}-{number}")
        git(plan.parent, "worktree", "add", "-q", folder)
        if number < WORKTREES:
            worker = powerplan.PlanFile(folder, f"agent-{number}")
            powerplan.complete_task(worker, powerplan.claim_task(worker)["task"]["id"])
            powerplan.claim_task(worker)
    return folder / plan.name


def _after_many_events(plan):
    """Of tasks that were added, claimed, finished and cleared away."""
    file = powerplan.PlanFile(plan, "earlier")
    numbers = itertools.count()

    def claim_and_finish(edit):
        for task in (edit.plan.by_id[id] for id in ids):
            edit.record.claim(task, "earlier", 60)
            edit.record.settle("finished", task, "earlier")
        edit.subjects = [task]

    original = plan.read_bytes()
    for _ in range(EVENTS // 2 // TASKS):
        ids = [f"past{number}" for number in itertools.islice(numbers, TASKS)]
        plan.write_text("".join(f"- [ ] Do {id} [id: {id}]\n" for id in ids))
        file.edit("complete_task", claim_and_finish)
    plan.write_bytes(original)
    return plan


def record_race(options):
    rows = [_race(options, CLONES, TASKS // 5), _race(options, CLONES, TASKS // 10, "finish")]
    columns = (
        "Clones",
        "Tasks",
        "Then",
        "Claimed twice",
        "Claims a second",
        "Pushes a claim",
        "Fetches a claim",
    )
    columns += ("Pushes a finish", "Longest claim (s)")
    print_table("Clones that race through a bare remote", columns, rows)


def _race(options, clones, tasks, then="hold"):
    plan = project(options, b"# Race\n\n" + b"".join(b"- [ ] Do it [id: t%d]\n" % n for n in range(tasks)))
    root = Path(tempfile.mkdtemp(dir=options.scratch))
    git(root, "clone", "-q", "--bare", plan.parent, "remote.git")
    names = [f"clone-{number}" for number in range(clones)]
    for name in names:
        git(root, "clone", "-q", "remote.git", name)
        powerplan.share(powerplan.PlanFile(root / name))
    launch = partial(subprocess.Popen, stdout=subprocess.PIPE)
    start = time.perf_counter()
    racers = [launch([sys.executable, "-c", _RACER, name, then], cwd=root / name) for name in names]
    outputs = [racer.communicate()[0] for racer in racers]
    seconds = time.perf_counter() - start
    results = [json.loads(output) for output in outputs]
    taken = [id for ids, *_ in results for id in ids]
    trips = sum((Counter(each) for _, each, _ in results), Counter())
    assert len(set(taken)) == tasks
    per_task = (trips[kind] / tasks for kind in ("claim push", "claim fetch", "finish push"))
    return (
        clones,
        tasks,
        then,
        len(taken) - tasks,
        tasks / seconds,
        *per_task,
        max(each[2] for each in results),
    )


def record_model(options):
    """Fails at the first task that is out twice, redone or stuck."""
    counts = Counter()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RemoteStore, "send_in_background", lambda *_: None)  # It runs on the real clock.
        for seed in range(MODEL_RUNS):
            counts += Model(options.scratch / f"model-{seed}", seed, shared=seed % 4 == 3).run(MODEL_STEPS)
    columns = ("steps", "finish", "killed", "judged", "judged in doubt")
    print_table("The model test", columns, [[f"{counts[each]:,}" for each in columns]])
