"""Races, kills and late writes against real clones. Each run fails if a line is lost or doubled."""

import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import taskman
from harness.agent_files import append, assert_all_have, jj, read, write
from harness.programs import run

# Syncs, and dies with its children either at its Nth file or process operation or after so many seconds.
DOOMED_SYNC = """
import os, signal, subprocess, sys, threading
from taskman import Store, sync

root, kind, when = sys.argv[1], sys.argv[2], float(sys.argv[3])
children, steps = [], iter(range(10**6))

class Tracked(subprocess.Popen):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        children.append(self)

def die():
    for child in children[-1:]:
        if child.returncode is None and sys.platform != "win32":
            try:
                os.killpg(child.pid, signal.SIGKILL)
            except OSError:
                pass
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

def count(event, arguments):
    writes = event == "open" and arguments[1] in ("w", "x")
    if (writes or event in ("subprocess.Popen", "os.rename", "os.remove")) and next(steps) == when:
        die()

subprocess.Popen = Tracked
if kind == "step":
    sys.addaudithook(count)
else:
    timer = threading.Timer(when, die)
    timer.daemon = True
    timer.start()
sync(Store(root), "doomed")
"""
STEPS_IN_A_SYNC = 85


def rewrite(store, line):
    write(store, f"{read(store)}{line}\n")


def rewrite_by_rename(store, line):
    write(store, f"{read(store)}{line}\n", "STATUS.md.tmp")
    (store.root / "STATUS.md.tmp").replace(store.root / "STATUS.md")


def race(stores, syncs=15):
    """A process for each clone, each appending to STATUS.md and syncing."""
    worker = (
        "import sys, taskman\n"
        "store = taskman.Store(sys.argv[1])\n"
        "for line in sys.argv[2:]:\n"
        "    with open(store.root / 'STATUS.md', 'a', newline='') as text: text.write(line + '\\n')\n"
        "    taskman.sync(store, line)\n"
    )
    lines = [[f"- agent {agent} step {step}" for step in range(syncs)] for agent in range(len(stores))]
    with ThreadPoolExecutor(len(stores)) as pool:
        list(pool.map(lambda store, own: run(sys.executable, "-c", worker, store.root, *own), stores, lines))
    assert_all_have(stores, [line for own in lines for line in own])


def look_by_hand(store):
    if (store.root / ".jj").exists():
        jj(store, "status", check=False)
    else:
        run("git", "status", cwd=store.root, check=False)


def kills(stores, count, seed=0):
    """Kill syncs that have a merge, a new file and a move to pull, then carry on as an agent would."""
    victim, other = stores
    chance = random.Random(seed)
    lines, tasks, killed, duration = [], [], 0, 0.1

    def note(store, what):
        lines.append(f"- {what} in round {len(tasks)}")
        append(store, lines[-1])

    while killed < count:
        tasks.append(f"TASK_{len(tasks)}.md")
        append(other, tasks[-1], f"tasks/{tasks[-1]}")
        for name in tasks[-2:-1]:
            (other.root / "tasks" / name).rename(other.root / "tasks/_archive" / name)
        note(other, "theirs")
        taskman.sync(other, "theirs")
        note(victim, "ours")
        if chance.random() < 0.3:
            look_by_hand(victim)
        when = (
            ("step", chance.randrange(STEPS_IN_A_SYNC))
            if killed % 2
            else ("time", chance.random() * duration)
        )
        result = run(sys.executable, "-c", DOOMED_SYNC, victim.root, *when, check=False)
        assert "Error" not in result.stderr, result.stderr
        killed += bool(result.returncode)
        if chance.random() < 0.5:
            note(victim, "after the kill")
        if chance.random() < 0.5:
            look_by_hand(victim)
        start = time.perf_counter()
        taskman.sync(victim, "carry on")
        duration = min(max(time.perf_counter() - start, 0.05), 0.2)
    assert_all_have(stores, lines)
    for store in stores:
        assert {path.name for path in store.root.glob("tasks/TASK_*")} == {tasks[-1]}
        assert {path.name: path.read_text() for path in store.root.glob("tasks/_archive/TASK_*")} == {
            name: f"{name}\n" for name in tasks[:-1]
        }


def late_writes(stores, syncs, edit=append, pause=0.002):
    """One clone is written to without rest while it pulls from another. Gives the number of writes."""
    busy, other = stores
    lines = []

    def step():
        lines.append(f"- written meanwhile {len(lines)}")
        edit(busy, lines[-1])
        time.sleep(pause)

    with meanwhile(step):
        for number in range(syncs):
            append(other, f"- news {number} from elsewhere")
            taskman.sync(other, "news")
            taskman.sync(busy, "busy")
    assert_all_have(stores, [*lines, *(f"- news {number} from elsewhere" for number in range(syncs))])
    return len(lines)


@contextmanager
def meanwhile(step):
    """Repeat `step` in a thread for as long as the block runs."""
    over = threading.Event()

    def repeat():
        while not over.is_set():
            step()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            over.set()
        running.result()
