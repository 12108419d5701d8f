"""What the tools cost a client: tokens, the plugins' idle hooks, and set-up."""

import json
from functools import partial

from benchmarks.measuring import medians, ours, print_table
from harness.products import PRODUCTS
from harness.programs import ROOT, run, script
from harness.stdio import StdioClient

LISTING_TARGETS = {
    "powerplan-mcp": 15_000,
    "powerplan-mcp --tools worker": 4_000,
    "agent-task-planner-mcp": 6_000,
    "taskman stdio": 5_000,
}


def main(options):
    environment = ours(*(product.distribution for product in PRODUCTS))
    print_table(
        "Tokens", ("Server", "Tools", "tools/list, bytes", "Target", "Instructions"), listings(environment)
    )
    print_table(
        "Beside bare Python",
        ("Command", "ms", "Python, ms", "Target"),
        commands(environment, options.scratch),
    )


def listings(environment):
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


def commands(environment, folder):
    python = partial(run, script("python", environment), "-c", "pass")
    for plugin in json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]:
        for event, (group,) in plugin.get("hooks", {}).items():
            sent = json.dumps({"hook_event_name": event, "tool_input": {"file_path": "app.py"}})
            root = {"CLAUDE_PLUGIN_ROOT": str(ROOT)}
            hook = partial(run, "sh", "-c", group["hooks"][0]["command"], cwd=folder, stdin=sent, env=root)
            yield f"{plugin['name']} plugin, idle {event} hook", *medians(hook, python), "30 ms more"
    for arguments in ("install-mcp codex", "doctor"):
        command = partial(run, script("agent-task-planner", environment), *arguments.split(), cwd=folder)
        yield f"`agent-task-planner {arguments}`", *medians(command, python, rounds=3), None
