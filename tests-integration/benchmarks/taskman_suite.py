"""taskman beside taskmanager-exe 0.6.1, on the same history, and the long stress runs."""

import itertools
import json
import subprocess
import time
from collections import defaultdict
from functools import partial

import taskman
from benchmarks import taskman_recall
from benchmarks import taskman_stress as stress
from benchmarks.measuring import installed, medians, ours, peak_megabytes, print_table
from harness.agent_files import append, assert_all_have, clones, jj, read, write
from harness.programs import git, git_project, run, script
from harness.stdio import StdioClient

SIZES = (200, 2000)
WORDS = ("parser", "cache", "login", "retry", "schema", "deploy", "index")
# Each row is the operation, its arguments, and whether the original has it.
RANGE = {"file": "STATUS.md", "start_rev": "root()"}
READS = {
    "history-diffs": ("history_diffs", RANGE, True),
    "history-batch": ("history_batch", RANGE, True),
    "history-search, rare word": ("history_search", {"pattern": "zeppelin"}, True),
    "history-search, common word": ("history_search", {"pattern": "cache"}, True),
    "recall": ("recall", {"query": "zeppelins in the caches"}, False),
    "resume": ("resume", {}, False),
    "wt-list": ("wt_list", {}, True),
    "wt-prune": ("wt_prune", {}, True),
}
WRITES = {
    "describe": ("describe", {"reason": "timed"}, True),
    "sync, push": ("sync", {"reason": "timed"}, True),
    "sync, merge and push": ("sync", {"reason": "timed"}, True),
    "history-search, after an edit": ("history_search", {"pattern": "zeppelin"}, True),
    "snapshot": ("snapshot", {}, False),
    "restore": ("restore", {"file": "STATUS.md", "rev": "@-"}, False),
}
LIBRARY_NAMES = {"wt_list": "list_worktrees", "wt_prune": "prune_worktrees"}

line_numbers = itertools.count()


def main(options):
    parts = {
        "operations": operations,
        "recall": recall,
        "answers": lambda folder: options.data and taskman_recall.quality(folder, options.data),
        "start-up": start_up,
        "adoption": adoption,
        "stress": stress_runs,
    }
    for name, part in parts.items():
        if options.only in name:
            part(options.scratch / name)


def our_program(name="taskman"):
    return script(name, ours("taskmanager-exe"))


def peer_program(version="0.6.1"):
    return script("taskman", installed(f"taskman-{version}", f"taskmanager-exe=={version}", "mcp<2"))


def edit(store):
    number = next(line_numbers)
    append(store, f"- entry {number}: looked at the {WORDS[number % len(WORDS)]} and found nothing new")


def history_of(folder, revisions):
    """Two clones. Each revision edits STATUS.md, which is kept to 100 lines, and one of 20 tasks."""
    store, other = clones(folder, 2)
    append(store, "- a zeppelin")
    for number in range(revisions):
        edit(store)
        write(store, "".join(read(store).splitlines(keepends=True)[-100:]))
        append(store, f"- attempt {number}", f"tasks/TASK_{number % 20}.md")
        (taskman.sync if number % 10 == 9 else taskman.describe)(store, f"revision {number}")
    taskman.sync(other, "catch up")
    return store, other


def peer_with_history_of(store, folder):
    """Imported and not made by its own commands, which spares it their clutter."""
    run(peer_program(), "init", cwd=git_project(folder))
    peer = taskman.Store(folder / ".agent-files")
    git(peer.root, "fetch", "-q", store.root, "HEAD:refs/heads/imported")
    jj(peer, "new", "imported")
    run(peer_program(), "wt", "w1", "--new", cwd=folder)
    return peer


def operations(folder):
    times = {}
    for size in SIZES:
        store, other = history_of(folder / f"ours-{size}", size)
        peer = peer_with_history_of(store, folder / f"peer-{size}")
        with (
            StdioClient(our_program(), "stdio", cwd=store.root) as server,
            StdioClient(peer_program(), "stdio", cwd=peer.root, stderr=subprocess.DEVNULL) as peer_server,
        ):
            sides = (store, server, our_program()), (peer, peer_server, peer_program())
            rows = [time_operation(label, size, other, *sides) for label in READS | WRITES]
            rows.append(time_worktrees(store, peer, server))
            memory = [peak_megabytes(each.process.pid) for each in (server, peer_server)]
        columns = (
            "ms",
            "library",
            "CLI",
            "MCP",
            "original CLI",
            "original MCP",
            "CLI speed-up",
            "MCP speed-up",
        )
        print_table(
            f"At {size:,} revisions (target: a speed-up of 2 on every row)",
            columns,
            [*rows, ("server's peak MB", None, None, memory[0], None, memory[1], None, None)],
        )
        times[size] = (store, other)
    growth(*times.values())


def time_operation(label, size, other, our_side, peer_side):
    tool, arguments, peer_has_it = (READS | WRITES)[label]
    store, peer = our_side[0], peer_side[0]

    def command(side):
        return partial(run, side[2], tool.replace("_", "-"), *arguments.values(), cwd=side[0].root.parent)

    def prepare(position):
        if label in WRITES:
            edit(store if position < 3 else peer)
        if "merge" in label and position < 3:
            edit(other)
            taskman.sync(other, "elsewhere")

    library = getattr(taskman, LIBRARY_NAMES.get(tool, tool))
    contenders = [
        partial(library, store, *arguments.values()),
        command(our_side),
        partial(our_side[1].call, tool, **arguments),
    ]
    # The original starts a process for each revision, so its ranges take most of a minute at 2,000.
    is_slow = arguments is RANGE
    if peer_has_it and not (is_slow and size > SIZES[0]):
        contenders.append(command(peer_side))
        if not tool.startswith("wt"):
            contenders.append(partial(peer_side[1].call, tool, **arguments))
    times = [*medians(*contenders, rounds=3 if is_slow else 9, before=prepare), None, None][:5]
    _, our_cli, our_mcp, peer_cli, peer_mcp = times
    return (label, *times, peer_cli and peer_cli / our_cli, peer_mcp and peer_mcp / our_mcp)


def time_worktrees(store, peer, server):
    def by_library(name):
        taskman.add_worktree(store, name)
        taskman.remove_worktree(store, name)

    def by_command(program, folder, name):
        run(program, "wt", name, "--new", cwd=folder)
        run(program, "wt-rm", name, "--force", cwd=folder)

    def by_server(name):
        server.call("wt", name=name)
        server.call("wt_rm", name=name)

    ways = (
        by_library,
        partial(by_command, our_program(), store.project),
        by_server,
        partial(by_command, peer_program(), peer.root.parent),
    )
    results = medians(*(lambda way=way: way(f"t{next(line_numbers)}") for way in ways), rounds=9)
    return ("wt, then wt-rm", *results, None, results[3] / results[1], None)


def growth(small, large):
    stores = (small[0], large[0])
    rows = []
    for command in ("describe", "sync"):
        calls = (partial(run, our_program(), command, "timed", cwd=store.root) for store in stores)
        times = medians(*calls, before=lambda position: edit(stores[position]))
        rows.append((command, *times, times[1] / times[0], "at most 2"))
    print_table("Growth with history", ("ms", "200 revisions", "2,000", "ratio", "target"), rows)


def imported_history(folder, revisions):
    """A history like that of `history_of`, made in a second by `git fast-import`."""
    (store,) = clones(folder, 1)
    status, tasks, stream = ["- a zeppelin"], defaultdict(list), []
    for number in range(revisions):
        word = WORDS[number % len(WORDS)]
        status = [*status[-99:], f"- entry {number}: looked at the {word} and found nothing new"]
        task = f"tasks/TASK_{number % 20}.md"
        tasks[task].append(f"- attempt {number} on the {word}")
        stream += [
            "commit refs/heads/main",
            f"committer ada <ada@example.invalid> {1_700_000_000 + number} +0000",
        ]
        stream += ["data <<END", f"revision {number}", "END", *([] if number else ["from refs/heads/main^0"])]
        for file, lines in (("STATUS.md", status), (task, tasks[task])):
            stream += [f"M 100644 inline {file}", "data <<END", *lines, "END"]
    run(
        "git",
        "fast-import",
        "--quiet",
        cwd=store.project / ".agent-files.git",
        stdin="\n".join([*stream, ""]),
    )
    taskman.sync(store, "catch up")
    return store


def recall(folder):
    stores = [imported_history(folder / str(size), size) for size in (200, 5000)]
    rows = []
    with StdioClient(our_program(), "stdio") as server:
        ways = {
            "library": taskman.recall,
            "CLI": lambda store, query: run(our_program(), "recall", query, cwd=store.root),
            "MCP": lambda store, query: server.call("recall", query=query, path=str(store.root)),
        }

        def row(label, way, query, **settings):
            times = medians(*(partial(ways[way], store, query) for store in stores), **settings)
            rows.append((f"{label}, {way}", *times, times[1] / times[0]))

        def drop_index(position):
            for file in stores[position].private.glob("*.sqlite"):
                file.unlink()

        row("making the index, once", "CLI", "zeppelin", rounds=1, before=drop_index)
        for way in ways:
            row("a rare and a common word", way, "zeppelins in the caches")
            row("only common words", way, "looking at the parser")
        row("after an edit", "MCP", "zeppelins in the caches", rounds=9, before=lambda at: edit(stores[at]))
    print_table("Recall (target: at most 2, once indexed)", ("ms", "200 revisions", "5,000", "ratio"), rows)


def start_up(folder):
    (store,) = clones(folder / "ours", 1)
    python = our_program("python")

    def hook(name, file):
        event = {"hook_event_name": name, "cwd": str(store.project), "tool_input": {"file_path": file}}
        return partial(run, python, "-m", "taskman.hook", stdin=json.dumps(event))

    timed = {
        "snapshot": (partial(run, our_program(), "snapshot", cwd=store.root), "at most 50"),
        "hook with nothing to do": (hook("PostToolUse", "code.py"), "at most 30"),
        "hook that takes a snapshot": (hook("PostToolUse", ".agent-files/STATUS.md"), None),
        "hook that prints the brief": (hook("SessionStart", ""), None),
    }
    calls = (call for call, _ in timed.values())
    bare, *times = medians(partial(run, python, "-c", "pass"), *calls, before=lambda _: edit(store))
    rows = [
        (name, ms, ms - bare, target) for (name, (_, target)), ms in zip(timed.items(), times, strict=True)
    ]
    print_table("Beyond starting Python", ("ms", "whole", "beyond Python", "target"), rows)

    def serve(program):
        with StdioClient(program, "stdio", cwd=store.root, stderr=subprocess.DEVNULL) as client:
            client.tools()

    programs = (our_program(), peer_program())
    times = medians(*(partial(serve, program) for program in programs), rounds=5)
    print_table("Server", ("ms", "ours", "original"), [("start, list the tools and stop", *times)])


def adoption(folder):
    """`init` on what the originals really leave. 0.2.1 works only where jj can run git's fetch."""
    rows = []
    for version, new_branch in (("0.6.1", ["--new"]), ("0.2.1", [])):
        project = git_project(folder / version)
        identity = {"JJ_USER": "Agent", "JJ_EMAIL": "agent@localhost"}
        original = partial(run, peer_program(version), cwd=project, env=identity)
        if original("init", check=False).returncode:
            rows.append((version, "not run: it cannot make a store with this jj and git"))
            continue
        stores = [taskman.Store(project / place / ".agent-files") for place in (".", "worktrees/old")]
        append(stores[0], "- synced")
        original("sync", "first")
        original("wt", "old", *new_branch)
        append(stores[1], "- described in the worktree")
        original("describe", "second", cwd=stores[1].root)
        append(stores[0], "- never recorded")
        run(our_program(), "init", cwd=project)
        assert_all_have(stores, ["- synced", "- described in the worktree", "- never recorded"])
        assert "second" in taskman.history_search(stores[0], "in the worktree").hits[0].revision.reason
        rows.append((version, "files and history kept"))
    print_table("Taking over a store", ("made by", "result"), rows)


def stress_runs(folder):
    runs = {
        "8 processes x 15 syncs": (8, stress.race),
        "100 seeded kills": (2, partial(stress.kills, count=100)),
        "appends during 20 pulls": (2, partial(stress.late_writes, syncs=20, pause=0.01)),
        "rewrites during 20 pulls": (
            2,
            partial(stress.late_writes, syncs=20, pause=0.01, edit=stress.rewrite),
        ),
    }
    rows = []
    for number, (name, (count, stress_run)) in enumerate(runs.items()):
        stores = clones(folder / str(number), count)
        start = time.perf_counter()
        stress_run(stores)
        rows.append((name, time.perf_counter() - start, "nothing lost or doubled"))
    print_table("Stress (any loss ends the run with an error)", ("run", "seconds", "result"), rows)
