"""What the tools cost a client: start-up, tokens, the plugins' idle hooks, and set-up."""

import json
import random
import time
from functools import partial

from benchmarks.measuring import medians, ours, print_table
from benchmarks.powerplan_backlog import VERSION as BACKLOG_VERSION
from benchmarks.powerplan_backlog import backlog_md_in
from benchmarks.powerplan_plans import history
from benchmarks.powerplan_setting import ORIGINAL, original_command, project
from harness.products import PRODUCTS, REQUEST
from harness.programs import ROOT, run, script
from harness.stdio import StdioClient

LISTING_TARGETS = {
    "powerplan-mcp": 16_500,
    "powerplan-mcp --tools worker": 5_500,
    "agent-task-planner-mcp": 9_000,
    "taskman stdio": 6_000,
}
FIRST_CALLS = {
    "powerplan-mcp": ("show_miniplan", {}),
    "agent-task-planner-mcp": ("plan_tasks", REQUEST),
    "taskman stdio": ("wt_list", {}),
}
IDLE_SECONDS = 3


def main(options):
    environment = ours(*(product.distribution for product in PRODUCTS))
    for part in (start_up, first_solve, tokens, beside_python):
        if options.only in part.__name__:
            part(environment, options)


def start_up(environment, options):
    folder = project(options, history(50_000)).parent
    run(script("taskman", environment), "init", cwd=folder)
    peers = {
        ORIGINAL: [original_command()],
        f"Backlog.md {BACKLOG_VERSION}": [backlog_md_in(folder), "mcp", "start"],
    }
    servers = {}
    for line in FIRST_CALLS:
        program, *arguments = line.split()
        servers[line] = [script(program, environment), *arguments]
    started = []

    def start(command, first_call=None):
        started.append(StdioClient(*command, cwd=folder))
        started[-1].tools()
        if first_call:
            started[-1].call(first_call[0], **first_call[1])

    def stop(position=None):
        while started:
            started.pop().close()

    listing = [partial(start, command) for command in (peers | servers).values()]
    calling = [partial(start, command, FIRST_CALLS[line]) for line, command in servers.items()]
    times = medians(*listing, *calling, rounds=7, before=stop)
    stop()
    listed = dict(zip(peers | servers, times, strict=False))
    faster_peer = min(listed[name] for name in peers)
    rows = [
        (f"`{line}`", listed[line], faster_peer / listed[line], called)
        for line, called in zip(servers, times[len(listing) :], strict=True)
    ]
    rows += [(name, listed[name], None, None) for name in peers]
    columns = ("Server", "To the tool list", "Speed-up on the faster peer (target 2)", "To a first result")
    print_table("Start-up (ms)", columns, rows)


def first_solve(environment, options):
    rows = []
    for size in (50, 100, 150):
        rng = random.Random(size)
        tasks = [
            {"id": f"t{n}", "utility": rng.randint(1, 99), "cost": rng.randint(1, 99)} for n in range(size)
        ]
        conflicts = [[task["id"] for task in rng.sample(tasks, 2)] for _ in range(size)]
        with StdioClient(script("agent-task-planner-mcp", environment)) as client:
            client.tools()
            time.sleep(IDLE_SECONDS)
            solve = partial(client.call, "plan_tasks", tasks=tasks, conflicts=conflicts, budget=15 * size)
            began = time.perf_counter()
            solve()
            rows.append((size, (time.perf_counter() - began) * 1000, *medians(solve, rounds=5)))
    print_table(
        f"The planner after {IDLE_SECONDS} idle seconds (ms)", ("Tasks", "First call", "Later calls"), rows
    )


def tokens(environment, options):
    columns = ("Server", "Tools", "tools/list, bytes", "Target", "Instructions")
    print_table("Tokens", columns, _listings(environment))


def _listings(environment):
    for command, target in LISTING_TARGETS.items():
        program, *arguments = command.split()
        with StdioClient(script(program, environment), *arguments) as client:
            tools = client.tools()
            size = len(json.dumps({"tools": tools}, separators=(",", ":"), ensure_ascii=False).encode())
            yield (
                f"`{command}`",
                len(tools),
                f"{size:,}",
                f"{target:,}",
                len(client.greeting["instructions"].encode()),
            )


def beside_python(environment, options):
    columns = ("Command", "ms", "Python, ms", "Target")
    print_table("Beside bare Python", columns, _commands(environment, options))


def _commands(environment, options):
    folder = options.scratch
    python = partial(run, script("python", environment), "-c", "pass")
    plan = project(options, history(50_000))
    for words in (("get-current-iteration", "--json"), ("next-task",), ("append-prose", "A note")):
        command = partial(run, script("powerplan", environment), *words, cwd=plan.parent)
        yield f"`powerplan {words[0]}` on 50 KB", *medians(command, python), "5 times"
    for plugin in json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]:
        for event, (group,) in plugin.get("hooks", {}).items():
            sent = json.dumps({"hook_event_name": event, "tool_input": {"file_path": "app.py"}})
            root = {"CLAUDE_PLUGIN_ROOT": str(ROOT)}
            hook = partial(run, "sh", "-c", group["hooks"][0]["command"], cwd=folder, stdin=sent, env=root)
            yield f"{plugin['name']} plugin, idle {event} hook", *medians(hook, python), "30 ms more"
    for arguments in ("install-mcp codex", "doctor"):
        command = partial(run, script("agent-task-planner", environment), *arguments.split(), cwd=folder)
        yield f"`agent-task-planner {arguments}`", *medians(command, python, rounds=3), None
