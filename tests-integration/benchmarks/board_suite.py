"""The board, `status` and the merge driver, at 100, 1,000 and 10,000 tasks."""

import json
import random
import statistics
from functools import partial
from pathlib import Path
from urllib.request import urlopen

from playwright.sync_api import sync_playwright

from benchmarks.measuring import medians, ours, peak_megabytes, print_table
from harness.browser import launch_chromium, served
from harness.programs import git, git_project, run, script
from powerplan import PlanFile
from powerplan.logs import LONGEST_LOG, new_log
from powerplan.merging.merge import merge_plans
from powerplan.progress.events import RunEvent, append_run_event

SIZES = (100, 1_000, 10_000)

# A task that is queued from an animation frame runs once that frame is painted.
TIME_EVENTS = """(kind) => {
  window.times = [];
  const painted = () => new Promise((then) => requestAnimationFrame(() => setTimeout(then)));
  const time = (event) => times.push(painted().then(() => performance.now() - event.timeStamp));
  addEventListener(kind, time, true);
}"""


def main(options):
    powerplan = script("powerplan", ours("powerplan-mcp"))
    if options.only in "merge":
        columns = [
            "Tasks",
            "merge_plans",
            "git merge",
            "git merge by lines",
            "Conflicts",
            "Conflicts by lines",
        ]
        rows = (merge_row(powerplan, options.scratch / f"merge-{size}", size) for size in SIZES)
        print_table("Merging: each side ticks a tenth of the tasks and adds ten (ms)", columns, rows)
    if options.only in "status":
        rows = (status_row(powerplan, options.scratch / f"status-{size}", size) for size in (30, 300))
        columns = ["Tasks", "status", "logs", "logs of 20 MB", "board --output"]
        print_table("Watching a run with 200 events for each task (ms)", columns, rows)
    if options.only in "board":
        with sync_playwright() as playwright:
            page = launch_chromium(playwright).new_page()
            rows = [board_rows(powerplan, page, options.scratch / f"board-{size}", size) for size in SIZES]
        columns = ["Tasks", "--output", "Idle poll", "Poll after an edit", "Server MB"]
        print_table("The board's server (ms)", columns, [server for server, _ in rows])
        columns = ["Tasks", "Page load", "Select", "Keystroke", "Slowest", "Keystroke, CPU", "Slowest, CPU"]
        print_table(
            "The board's page, from the event to the painted frame (ms)", columns, [page for _, page in rows]
        )


def plan_bytes(size, side=None):
    """Iterations of 50 tasks, each needing up to two of the 20 before it. A side has done some work."""
    chance = random.Random(size)
    ticked = set(random.Random(side).sample(range(size), size // 10)) if side else ()
    lines = ["# Warehouse"]
    for n in range(size):
        if n % 50 == 0:
            lines.append(f"\n### v0.{n // 50}.0 — Part {n // 50}")
        needs = sorted({f"t{chance.randrange(max(n - 20, 0), n)}" for _ in range(n % 3)})
        markers = f"[id: t{n}]" + (f" [needs: {', '.join(needs)}]" if needs else "")
        lines.append(f"- [{'x' if n in ticked else ' '}] Move shelf {n} to the new aisle {markers}")
    lines += [f"- [ ] Follow up {side} {n}" for n in range(10 if side else 0)]
    return "\n".join([*lines, ""]).encode()


def merge_row(powerplan, folder, size):
    versions = base, our_side, their_side = [plan_bytes(size, side) for side in (None, "ours", "theirs")]
    repositories = [folder / "driver", folder / "lines"]
    for repository in repositories:
        repository.mkdir(parents=True)
        (repository / "PLAN.md").write_bytes(base)
        git(git_project(repository), "branch", "other")
        for branch, data in (("other", their_side), ("main", our_side)):
            git(repository, "switch", "-q", branch)
            (repository / "PLAN.md").write_bytes(data)
            git(repository, "commit", "-qam", "Work")
    run(powerplan, "install-merge-driver", cwd=repositories[0])
    merges = [partial(git, each, "merge", "--no-commit", "other", check=False) for each in repositories]
    (library,) = medians(partial(merge_plans, *versions), rounds=5)
    times = medians(*merges, rounds=5, before=lambda n: git(repositories[n], "reset", "-q", "--hard"))
    conflicts = [(each / "PLAN.md").read_bytes().count(b"<<<<<<< ") for each in repositories]
    return f"{size:,}", library, *times, *conflicts


def status_row(powerplan, folder, size):
    folder.mkdir()
    (folder / "PLAN.md").write_bytes(plan_bytes(size))
    state, ids = PlanFile(folder / "PLAN.md").state(), tuple(f"t{n}" for n in range(size))
    state.create()
    line = b"\x1b[32mtests/test_shelves.py::test_move PASSED\x1b[0m\n"
    for id, count in (("t1", 1000), ("t2", LONGEST_LOG // len(line))):
        new_log(Path(state.file("logs")), id, "agent").write_bytes(line * count)
    append_run_event(state, RunEvent("started", 0, ids, text="main"))
    for id in ids:
        for kind in ("began", *["active"] * 196, "spent", "queued", "landed"):
            append_run_event(state, RunEvent(kind, 1, (id,), "run-1", "Bash: pytest -q", cost_usd=0.1))
    calls = (["status"], ["logs", "t1"], ["logs", "t2"], ["board", "--output", "board.html"])
    commands = [partial(run, powerplan, *words, cwd=folder) for words in calls]
    return f"{size:,}", *medians(*commands, rounds=5)


def board_rows(powerplan, page, folder, size):
    """One for the server's table, and one for the page's."""
    folder.mkdir()
    plan, versions = folder / "PLAN.md", [plan_bytes(size, "ours")]
    versions.append(versions[0].replace(b"[ ]", b"[x]", 1))
    plan.write_bytes(versions[0])

    def edit(_):
        versions.reverse()
        plan.write_bytes(versions[0])

    (output,) = medians(partial(run, powerplan, "board", "--output", "board.html", cwd=folder), rounds=5)
    with served(powerplan, folder) as (url, process):
        poll = partial(fetch, f"{url}news?known={json.loads(fetch(f'{url}news'))['revision']}")
        polls = medians(poll) + medians(poll, rounds=5, before=edit)
        load = medians(lambda: page.goto(url), rounds=5, before=lambda _: page.goto("about:blank"))
        in_page = *load, *selections(page), *keystrokes(page, url)
        page.goto("about:blank")
        return (f"{size:,}", output, *polls, peak_megabytes(process.pid)), (f"{size:,}", *in_page)


def selections(page):
    page.evaluate(TIME_EVENTS, "click")
    for nth in range(11):
        page.click(f".column.waiting .card >> nth={nth}")
    return [statistics.median(page.evaluate("Promise.all(times)"))]


def keystrokes(page, url):
    """The median key and the slowest, by the clock and then by the CPU time of the page's thread."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu():
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration") * 1000

    def press(key):
        before = cpu()
        page.keyboard.press(key)
        return page.evaluate("times.pop()"), cpu() - before

    def search(query):
        """In a fresh page. It is typed, and deleted again."""
        page.goto("about:blank")
        page.goto(url)
        page.evaluate(TIME_EVENTS, "input")
        page.keyboard.press("/")
        page.wait_for_timeout(200)
        return [press(key) for key in (*query, *["Backspace"] * len(query))]

    rounds = [[key for query in ("shelf 73", "t99", "v0.1") for key in search(query)] for _ in range(3)]
    for measure in (0, 1):
        by_key = [statistics.median(key[measure] for key in same) for same in zip(*rounds, strict=True)]
        yield from (statistics.median(by_key), max(by_key))


def fetch(url):
    with urlopen(url) as response:
        return response.read()
