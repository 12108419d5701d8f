"""Every operation through the library, the command line and MCP, beside the original."""

from functools import partial

import powerplan
from benchmarks.measuring import medians, print_table
from benchmarks.powerplan_plans import history
from benchmarks.powerplan_setting import ORIGINAL, original_command, our_command, project, server
from harness.programs import run
from powerplan.operations.catalog import TOOL_NAMES
from powerplan.operations.catalog import operation as declared

_STEP = {"version": "v0.0.1", "task": "Step 2:"}
ARGUMENTS = {
    "get_iteration": {"version": "v0.0.1"},
    "find_task": {"text": "Step 2:"},
    "get_task": {"task": "Step 2:"},
    "add_note": {"task": "Step 2:", "text": "Mind the gap"},
    "claim_task": {"task": "Step 1:"},
    "release_task": {"task": "Step 2:", "note": "No luck"},
    "add_task": {"version": "v0.0.1", "text": "One more"},
    "add_tasks": {"version": "v0.0.1", "tasks": [f"More {n}" for n in range(10)]},
    "complete_task": _STEP,
    "reopen_task": {"version": "v0.0.1", "index": 8},
    "update_task": {**_STEP, "text": "Reworded"},
    "remove_task": _STEP,
    "move_task": {"task": "Step 2:", "version": "v0.0.2"},
    "defer_task": _STEP,
    "add_to_backlog": {"text": "Later"},
    "create_plan": {"title": "New", "force": True},
    "create_major": {"version": "v9.0", "title": "Far"},
    "create_iteration": {"version": "v0.0.3", "title": "Soon"},
    "set_iteration_goal": {"version": "v0.0.1", "goal": "Ship it now"},
    "start_iteration": {"version": "v0.0.2"},
    "close_iteration": {"version": "v0.0.2"},
    "append_prose": {"text": "A note."},
}


def every_operation(options):
    for size in (2_000, 850_000):
        data = history(size)
        plan, theirs = project(options, data), project(options, data)
        with server(our_command(), plan) as client, server(original_command(), theirs) as original:
            offered = {tool["name"] for tool in original.tools()}
            rows = (
                _row(each, data, plan, client, theirs, original if each.name in offered else None)
                for each in map(declared, TOOL_NAMES)
                if each.name != "land_task"  # It has a table of its own.
            )
            columns = ("Operation", "Library", "CLI", "MCP", ORIGINAL, "Speed-up")
            print_table(f"Every operation on {size // 1000} KB (ms)", columns, rows)


def _row(operation, data, path, client, theirs, original):
    name, arguments = operation.name, ARGUMENTS.get(operation.name, {})
    file = powerplan.PlanFile(path, "bench")

    def reset(position):
        """The same plan each time, already read by whoever keeps it in memory."""
        theirs.write_bytes(data)
        # Writing ours back would be an overwrite that erases a change, which is slower to deal with.
        while path.read_bytes() != data:
            powerplan.undo(file)
        for task in file.claims():
            powerplan.release_task(file, task)
        if name == "undo":
            powerplan.complete_task(file, **_STEP)
        file.read()
        client.call("show_plan")
        if original:
            original.call("show_plan")

    calls = [
        partial(operation.function, file, **arguments),
        partial(client.call, name, agent="bench", **arguments),
    ]
    calls += [partial(original.call, name, **arguments)] if original else []
    library, mcp, *peer = medians(*calls, rounds=15 if len(data) < 100_000 else 5, before=reset)
    command = (our_command(), name.replace("_", "-"), *_flags(arguments), "--agent", "bench", "--json")
    (cli,) = medians(
        partial(run, *command, cwd=path.parent, check=name != "check_plan"), rounds=3, before=reset
    )
    return (f"`{name}`", library, cli, mcp, *((peer[0], peer[0] / mcp) if peer else (None, None)))


def _flags(arguments):
    for name, value in arguments.items():
        yield f"--{name}"
        if value is not True:
            yield from value if isinstance(value, list) else [value]
