"""Imports of each tracker and each kind of document, and reports, at three sizes."""

import json
import random
import shutil
from functools import partial
from itertools import product

import powerplan
from benchmarks.measuring import medians, ours, print_table
from harness.programs import run, script
from powerplan.storage.record.event_json import changed
from powerplan.storage.record.local import LocalStore

SIZES = (100, 1_000, 10_000)
DOCUMENT_SIZES = (10, 100, 1_000)
PARAGRAPH = "The shelf moves after the count, and `aisles.py` depends on the labels that it prints. "
STEPS = "- [ ] Count\n- [x] Label\n\n```python\nmove(shelf)\n```"
TEXT = f"## Problem\n{PARAGRAPH * 6}\n\n{STEPS}\n\n{PARAGRAPH * 3}"


def main(options):
    command = script("powerplan", ours("powerplan-mcp"))
    if options.only in "import":
        columns = ["Source", "Issues", "Library", "Command", "Command, again"]
        sources = [*product(TRACKERS, SIZES), *product(DOCUMENTS, DOCUMENT_SIZES)]
        rows = (import_row(command, options.scratch, write, size) for write, size in sources)
        print_table("Importing into a new plan (ms)", columns, rows)
    if options.only in "report":
        rows = (report_row(command, options.scratch, size) for size in SIZES)
        print_table("A report (ms)", ["Finished tasks", "Library", "Command"], rows)


def issues(size):
    """Number, whether it is closed, needs and parent. Every twentieth is an epic, and some needs lead
    nowhere."""
    chance = random.Random(size)
    for n in range(1, size + 1):
        needs = [chance.randrange(max(n - 30, 1), n) for _ in range(n % 3 if n > 1 else 0)]
        parent = n - n % 20 if n % 20 and n > 20 else None
        yield n, n < size * 0.6, needs + [size + n] * (n % 50 == 1), parent


def beads(folder, size):
    def row(n, is_closed, needs, parent):
        links = [("blocks", each) for each in needs] + [("parent-child", parent)] * bool(parent)
        return {
            "id": f"shop-{n}",
            "title": f"Move shelf {n}",
            "status": "closed" if is_closed else "open",
            "priority": n % 5,
            "description": TEXT,
            "design": TEXT,
            "acceptance_criteria": "- [ ] It stands\n- [ ] It is labelled",
            "dependencies": [{"depends_on_id": f"shop-{other}", "type": kind} for kind, other in links],
        }

    (folder / "issues.jsonl").write_text("".join(json.dumps(row(*each)) + "\n" for each in issues(size)))
    return folder / "issues.jsonl"


def task_master(folder, size):
    rows = [
        {
            "id": n,
            "title": f"Move shelf {n}",
            "status": "done" if is_closed else "pending",
            "dependencies": needs,
        }
        | {"details": TEXT, "testStrategy": TEXT}
        for n, is_closed, needs, _ in issues(size)
    ]
    (folder / "tasks.json").write_text(json.dumps({"master": {"tasks": rows}}, indent=2))
    return folder / "tasks.json"


def github(folder, size):
    def reference(n):
        return {"number": n, "state": "OPEN", "url": f"https://example.invalid/example/shop/issues/{n}"}

    rows = [
        reference(n)
        | {"title": f"Move shelf {n}", "state": "CLOSED" if is_closed else "OPEN", "body": TEXT * 2}
        | {"blockedBy": {"nodes": list(map(reference, needs))}, "parent": parent and reference(parent)}
        for n, is_closed, needs, parent in issues(size)
    ]
    (folder / "issues.json").write_text(json.dumps(rows))
    return folder / "issues.json"


def backlog_md(folder, size):
    (folder / "tasks").mkdir()
    for n, is_closed, needs, parent in issues(size):
        fields = f"id: TASK-{n}\ntitle: Move shelf {n}\nstatus: {'Done' if is_closed else 'To Do'}\n"
        fields += f"dependencies: {[f'TASK-{each}' for each in needs]}\n"
        fields += f"parent_task_id: TASK-{parent}\n" if parent else ""
        (folder / f"tasks/task-{n} - Move.md").write_text(f"---\n{fields}---\n## Description\n{TEXT * 2}")
    return folder


def headings(folder, size):
    steps = "".join(f"### Step {n}: Move shelf {n}\n{PARAGRAPH * 6}\n\n" for n in range(1, size + 1))
    (folder / "steps.md").write_text(f"# Shelves\n\n## Context\n{PARAGRAPH * 6}\n\n## Steps\n{steps}")
    return folder / "steps.md"


def cursor(folder, size):
    todo = "  - id: shelf-{0}\n    content: Move shelf {0}\n    status: pending\n"
    todos = "".join(map(todo.format, range(size)))
    (folder / "shelves.plan.md").write_text(f"---\nname: Shelves\ntodos:\n{todos}---\n{TEXT}\n")
    return folder / "shelves.plan.md"


def ralph(folder, size):
    stories = [
        {"id": f"US-{n}", "title": f"Move shelf {n}", "priority": n, "passes": is_closed}
        | {"description": PARAGRAPH * 2, "acceptanceCriteria": ["It stands", "It is labelled"]}
        for n, is_closed, _, _ in issues(size)
    ]
    (folder / "prd.json").write_text(json.dumps({"branchName": "ralph/shelves", "userStories": stories}))
    return folder / "prd.json"


TRACKERS = (beads, task_master, github, backlog_md)
DOCUMENTS = (headings, cursor, ralph)


def import_row(command, scratch, write, size):
    folder = scratch / f"{write.__name__}-{size}"
    folder.mkdir()
    source, project = write(folder, size), folder / "project"

    def empty(_):
        shutil.rmtree(project, ignore_errors=True)
        project.mkdir()

    rounds = 5 if size < 10_000 else 1
    call = partial(run, command, "import", source, "--plan", project)
    times = medians(
        lambda: powerplan.import_tasks(powerplan.PlanFile(project), source), call, rounds=rounds, before=empty
    )
    assert len(powerplan.PlanFile(project).read().ids) >= size
    return write.__name__, f"{size:,}", *times, *medians(call, rounds=rounds)


def report_row(command, scratch, size):
    """The events of one real claim and finish, repeated for each task."""
    folder = scratch / f"report-{size}"
    folder.mkdir()
    plan = powerplan.PlanFile(folder, "ada")
    plan.path.write_text(
        "- [ ] Move [id: t] [cost: 1h]\n" + "".join(f"- [x] Move [id: t{n}]\n" for n in range(1, size))
    )
    powerplan.claim_task(plan, "t")
    powerplan.complete_task(plan, "t")
    store = LocalStore(plan.state(), {})
    events = store.history()
    with plan.lock(store.folder):
        store.read()
        copies = [
            changed(event, key=f"{event.key}{n}", name=f"t{n}", task=f"t{n}", agent=f"agent-{n % 8}")
            for n in range(1, size)
            for event in events
        ]
        store.append(copies)
    assert sum(len(each["finished"]) for each in powerplan.report(plan)["agents"]) == size
    return f"{size:,}", *medians(
        lambda: powerplan.report(powerplan.PlanFile(folder)),
        partial(run, command, "report", cwd=folder),
        rounds=3,
    )
