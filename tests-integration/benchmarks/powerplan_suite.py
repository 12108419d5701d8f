"""powerplan beside the program that it replaces, and beside Backlog.md."""

import itertools
import time
from functools import partial

import powerplan
from benchmarks.measuring import medians, peak_megabytes, print_table
from benchmarks.powerplan_backlog import beside_backlog_md
from benchmarks.powerplan_conformance import public_drains
from benchmarks.powerplan_operations import every_operation
from benchmarks.powerplan_plans import graph, history
from benchmarks.powerplan_record import record_claims, record_model, record_race
from benchmarks.powerplan_setting import (
    ORIGINAL,
    original_command,
    our_command,
    project,
    server,
    toggler,
    verdict,
)

# The speed-ups wanted for a read, a write, and a read after an outside edit.
TARGETS = {2_000: (2, 1.5, 1), 50_000: (8, 4, 2), 850_000: (50, 15, 2)}


def main(options):
    own = (calls, scale, team, every_operation, beside_backlog_md, public_plans)
    for part in (*own, public_drains, record_claims, record_race, record_model):
        if options.only in part.__name__:
            part(options)


def calls(options):
    columns = ("Plan", "Call", "powerplan", ORIGINAL, "Speed-up", "Target", "")
    rows = (row for size in TARGETS for row in _calls_on(options, size))
    print_table("Calls through stdio (ms)", columns, rows)


def _calls_on(options, size):
    data = history(size)
    plans = [project(options, data), project(options, data)]
    edits = itertools.count()

    def edit_near_both_ends(position):
        mark = b"%d" % next(edits)
        plans[position].write_bytes(data.replace(b"generated", mark).replace(b"Ship it", mark))

    read, write, outside = TARGETS[size]
    with server(our_command(), plans[0]) as ours, server(original_command(), plans[1]) as original:
        jobs = [
            ("read", read, lambda client: partial(client.call, "get_current_iteration"), None),
            ("tick", write, lambda client: toggler(client, version="v0.0.1", index=2), None),
            ("add", write, _adder, None),
            (
                "read after an outside edit",
                outside,
                lambda client: partial(client.call, "show_miniplan"),
                edit_near_both_ends,
            ),
        ]
        for name, target, call, before in jobs:
            mine, theirs = medians(
                call(ours), call(original), rounds=41 if size < 100_000 else 9, before=before
            )
            yield (
                f"{size // 1000} KB",
                name,
                mine,
                theirs,
                theirs / mine,
                target,
                verdict(theirs / mine >= target),
            )


def _adder(client):
    numbers = itertools.count()
    return lambda: client.call("add_task", version="v0.0.2", text=f"Added {next(numbers)}")


def scale(options):
    figures = []
    for size in (1_000_000, 10_000_000):
        with server(our_command(), project(options, history(size))) as client:
            client.attempt("log", limit=0)  # It is refused once the SDK has loaded, and reads no plan.
            start = time.perf_counter()
            client.call("show_miniplan")
            first = (time.perf_counter() - start) * 1000
            (read,) = medians(partial(client.call, "show_miniplan"), rounds=5)
            (write,) = medians(toggler(client, version="v0.0.1", task="Step 2:"), rounds=5)
            for tool in ("check_plan", "next_task", "export", "list_iterations"):
                client.call(tool)
            figures.append((first, read, write, peak_megabytes(client.process.pid)))
    names = ("First read (ms)", "Read (ms)", "Write (ms)", "Peak memory (MB)")
    targets = (*["about 10 times"] * 3, f"under 250 MB: {verdict(figures[1][3] < 250)}")
    rows = [
        (name, small, large, large / small, target)
        for name, small, large, target in zip(names, *figures, targets, strict=True)
    ]
    print_table("Scale", ("", "1 MB", "10 MB", "Ratio", "Target"), rows)


def team(options):
    with server(our_command(), project(options, graph(1000)[0])) as client:
        read, next_task = medians(
            *(partial(client.call, tool) for tool in ("get_current_iteration", "next_task"))
        )
        write, claim = medians(
            toggler(client, task="t999", force=True), partial(client.call, "claim_task", agent="ada")
        )
        (budgeted,) = medians(partial(client.call, "next_task", budget=100), rounds=3)
    rows = [
        ("`next_task`", next_task, "a read", read, next_task / read, 2, verdict(next_task <= 2 * read)),
        ("`claim_task`", claim, "a write", write, claim / write, 2, verdict(claim <= 2 * write)),
        ("`next_task` with a budget", budgeted, *[None] * 5),
    ]
    print_table(
        "1,000 tasks with dependencies (ms)", ("", "Time", "Beside", "Its time", "Ratio", "At most", ""), rows
    )


def public_plans(options):
    """Ticks or unticks every task of every plan in the data folder, and sees that one byte changes."""
    if options.data:
        files = sorted((options.data / "plans").glob("*.md"))
        rows = [(file.name, *_edit_every_task(options, file.read_bytes())) for file in files]
        rows.append(("All", *(sum(row[column] for row in rows) for column in (1, 2, 3))))
        print_table("Public plans", ("File", "Tasks", "Edited in one byte", f"Listed by {ORIGINAL}"), rows)


def _edit_every_task(options, data):
    path = project(options, data)
    with server(original_command(), path) as original:
        theirs = original.call("check_plan").data["task_progress"]["total"]
    plan, edited = powerplan.PlanFile(path), 0
    tasks = powerplan.export(plan)["tasks"]
    for task in tasks:
        if task["done"]:
            powerplan.reopen_task(plan, task["id"])
        else:
            powerplan.complete_task(plan, task["id"], force=True)  # Its checklist may be open.
        lines = zip(data.splitlines(), (data := path.read_bytes()).splitlines(), strict=True)
        changes = [
            (n, a != b)
            for n, (old, new) in enumerate(lines, 1)
            if old != new
            for a, b in zip(old, new, strict=True)
        ]
        edited += [n for n, differs in changes if differs] == [task["line"]]
    return len(tasks), edited, theirs
