"""Each operation through the library, the installed command and the installed server."""

import json
from functools import partial

from agent_task_planner import planner
from benchmarks.measuring import medians, ours, peak_megabytes, print_table
from benchmarks.planner_problems import plain_cp_sat, selection_problem, uncertain_problem
from benchmarks.planner_projects import project
from benchmarks.planner_selection import PLAIN, SEED
from harness.programs import run, script
from harness.stdio import StdioClient

PLAIN_SECONDS = 2
OPERATIONS = {
    "plan": ("plan_tasks", planner.PlanRequest, planner.select_tasks),
    "next": ("plan_next_action", planner.NextActionRequest, planner.plan_next_action),
    "schedule": ("plan_schedule", planner.ScheduleRequest, planner.plan_schedule),
    "check": ("check_plan", planner.CheckRequest, planner.check_plan),
}


def operations(options):
    with StdioClient(_installed("agent-task-planner-mcp")) as server:
        print_table(
            f"Each operation in ms, with validation, beside {PLAIN} in-process ({PLAIN_SECONDS} s limit)",
            ("Operation", "Tasks", "Library", "MCP", "CLI, with start-up", "Plain"),
            (_row(server, *case, size) for size in (12, 1_000, 10_000) for case in _cases(size)),
        )


def footprint(options):
    small = selection_problem("mixed", "small", 12, SEED)

    starts = {
        "Python alone": partial(run, _installed("python"), "-c", "pass"),
        "Importing plain CP-SAT": partial(
            run, _installed("python"), "-c", "import ortools.sat.python.cp_model"
        ),
        "CLI: --version": partial(run, _installed("agent-task-planner"), "--version"),
        "CLI: plan, 12 tasks": partial(
            run, _installed("agent-task-planner"), "plan", "-", stdin=json.dumps(small)
        ),
    }
    print_table("Start-up", ("What", "ms"), zip(starts, medians(*starts.values(), rounds=5), strict=True))
    shapes = [("mixed", "small", 12)] + [
        (*shape, 10_000)
        for shape in (("free", "large correlated"), ("mixed", "uncorrelated"), ("tangled", "uncorrelated"))
    ]
    print_table("The server's peak memory", ("Tasks", "Shape", "MB", "Target"), map(_memory_row, shapes))


def _memory_row(shape):
    with StdioClient(_installed("agent-task-planner-mcp")) as server:
        server.call("plan_tasks", **selection_problem(*shape, SEED))
        return shape[2], ", ".join(shape[:2]), peak_megabytes(server.process.pid), "under 500"


def _installed(command):
    return script(command, ours("agent-task-planner"))


def _cases(size):
    sent = selection_problem("mixed", "uncorrelated", size, SEED)
    yield "plan", "plan", sent
    if size < 100:
        yield "plan, explained", "plan", sent | {"explain": True}
    yield "next", "next", uncertain_problem(size, SEED)
    team = project("epics", "story points", size, SEED, shared_files=True)
    yield "schedule", "schedule", team
    if size <= 1_000:
        yield "schedule, explained", "schedule", team | {"explain": True}
    yield "check", "check", sent | {"selected": planner.select_tasks(planner.PlanRequest(**sent)).selected}


def _row(server, name, command, sent, size):
    tool, model, operation = OPERATIONS[command]
    times = medians(
        lambda: operation(model.model_validate(sent)),
        partial(server.call, tool, **sent),
        rounds=21 if size < 100 else 3,
    )
    # Apart, since a process that has just run leaves the caches cold for whatever is next.
    cli = partial(run, _installed("agent-task-planner"), command, "-", "--json", stdin=json.dumps(sent))
    plain = medians(partial(plain_cp_sat, sent, PLAIN_SECONDS, 1), rounds=3) if name == "plan" else [None]
    return name, size, *times, *medians(cli, rounds=3), *plain
