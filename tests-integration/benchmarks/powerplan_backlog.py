"""The same jobs in Backlog.md's MCP server, which keeps one file for each task."""

import itertools
import shutil
import tempfile
from pathlib import Path

from benchmarks.measuring import ENVIRONMENTS, medians, print_table
from benchmarks.powerplan_setting import our_command, project, server, toggler
from harness.programs import git_project, run
from harness.stdio import StdioClient

VERSION = "1.52.0"
TASKS = 720

_TICKET = """\
---
id: TASK-{n}
title: Step {n} of the work
status: To Do
assignee: []
created_date: '2027-01-02 06:00'
labels: []
dependencies: []
---
"""


def backlog_md_in(folder):
    """Install Backlog.md, start a backlog in this repository, and give the program's path."""
    tools = ENVIRONMENTS / "backlog-md"
    tools.mkdir(parents=True, exist_ok=True)
    run("npm", "install", "--silent", "--prefix", tools, f"backlog.md@{VERSION}")
    backlog = shutil.which("backlog", path=tools / "node_modules" / ".bin")
    run(backlog, "init", "bench", "--defaults", "--integration-mode", "none", cwd=folder)
    run(backlog, "config", "set", "remoteOperations", "false", cwd=folder)
    return backlog


def beside_backlog_md(options):
    folder = git_project(Path(tempfile.mkdtemp(dir=options.scratch)))
    backlog = backlog_md_in(folder)
    numbers = range(1, TASKS + 1)
    for n in numbers:
        (folder / "backlog" / "tasks" / f"task-{n} - Step-{n}.md").write_text(_TICKET.format(n=n))
    plan = project(
        options, ("### v0.0.1 — All\n" + "".join(f"- [ ] Step {n} of the work\n" for n in numbers)).encode()
    )
    statuses = itertools.cycle(("Done", "To Do"))
    with server(our_command(), plan) as ours, StdioClient(backlog, "mcp", "start", cwd=folder) as theirs:
        jobs = {
            "List (our first page)": (
                lambda: ours.call("get_current_iteration"),
                lambda: theirs.call("task_list"),
            ),
            "List (all our pages)": (lambda: _all_pages(ours), lambda: theirs.call("task_list")),
            "Ready tasks": (
                lambda: ours.call("next_task"),
                lambda: theirs.call("task_list", ready=True, limit=30),
            ),
            "Search": (
                lambda: ours.call("find_task", text="Step 417"),
                lambda: theirs.call("task_search", query="Step 417", limit=10),
            ),
            "Change a status": (
                toggler(ours, task="Step 300"),
                lambda: theirs.call("task_edit", id="TASK-300", status=next(statuses)),
            ),
            "Create": (
                lambda: ours.call("add_task", version="v0.0.1", text="One more"),
                lambda: theirs.call("task_create", title="One more"),
            ),
        }
        times = {job: medians(*calls, rounds=9) for job, calls in jobs.items()}
    rows = [
        (job, our_time, their_time, their_time / our_time) for job, (our_time, their_time) in times.items()
    ]
    print_table(
        f"{TASKS} tasks through MCP (ms)", ("Job", "powerplan", f"Backlog.md {VERSION}", "Speed-up"), rows
    )


def _all_pages(client):
    offset = 0
    while "truncated" in (page := client.call("get_current_iteration", offset=offset).data):
        offset += len(page["current"]["tasks"])
