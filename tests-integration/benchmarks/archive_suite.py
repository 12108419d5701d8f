"""A plan with an archive beside the same plan with none, and projects with many plans."""

import time
from functools import partial

import powerplan
from benchmarks.measuring import medians, ours, print_table
from harness.programs import git_project, run, script
from powerplan.operations.archive import archive
from powerplan.operations.plans import check_plans, list_plans

TASKS_IN_AN_ITERATION = 20


def main(options):
    command = script("powerplan", ours("powerplan-mcp"))
    measure(command, options.scratch, options.only)


def measure(command, scratch, only):
    if only in "archive":
        columns = [
            "Call",
            "Library, none",
            "10,000 archived",
            "Ratio",
            "Command, none",
            "10,000 archived",
            "Ratio",
        ]
        print_table("Calls on a plan of 40 open tasks (ms)", columns, call_rows(command, scratch))
        rows = (moving_row(scratch / f"moving-{count}", count) for count in (100, 1_000, 10_000))
        print_table("Archiving through the library (ms)", ["Tasks", "archive", "undo"], rows)
    if only in "plans":
        columns = ["Plans of 50 tasks", "list_plans", "check_plans", "plans", "check-plan --all", "show-plan"]
        rows = (plans_row(command, scratch / f"plans-{count}", count) for count in (1, 10, 100))
        print_table("Several plans (ms)", columns, rows)


def long_plan(folder, finished):
    """Its first open task needs one in the middle of the finished ones."""
    lines = ["# Product", ""]
    for n in range(finished):
        if n % TASKS_IN_AN_ITERATION == 0:
            lines += ["", f"### v0.1.{n} — Part {n} (COMPLETE)"]
        lines.append(f"- [x] Render the layout of page {n} in the preview [id: t{n}]")
    lines += ["", "### v1.0.0 — Now", f"- [ ] First [needs: {f't{finished // 2}' if finished else 'none'}]"]
    lines += [f"- [ ] Cache the index of page {n} [id: n{n}]" for n in range(39)]
    folder.mkdir()
    (folder / "PLAN.md").write_text("\n".join(lines) + "\n", "utf-8")
    return powerplan.PlanFile(git_project(folder))


def call_rows(command, scratch):
    plans = [long_plan(scratch / f"archived-{count}", count) for count in (0, 10_000)]
    archive(plans[1])
    for plan in plans:
        powerplan.claim_task(plan.as_agent("ada"))
    for names in (
        ["show_miniplan"],
        ["show_plan"],
        ["next_task"],
        ["check_plan"],
        ["complete_task", "reopen_task"],
    ):
        arguments = ["n7"] if len(names) > 1 else []

        def call(plan, names=names, arguments=arguments):
            return [getattr(powerplan, name)(plan, *arguments) for name in names]

        def start(plan, names=names, arguments=arguments):
            return [run(command, name, *arguments, cwd=plan.path.parent) for name in names]

        library = medians(*(partial(call, plan) for plan in plans), rounds=51)
        process = medians(*(partial(start, plan) for plan in plans), rounds=9)
        yield [", ".join(names), *library, library[1] / library[0], *process, process[1] / process[0]]


def moving_row(folder, count):
    plan = long_plan(folder, count)
    row = [count]
    for operation in (archive, powerplan.undo):
        start = time.perf_counter()
        operation(plan)
        row.append((time.perf_counter() - start) * 1000)
    return row


def plans_row(command, folder, count):
    """Only the last has open work, so `show-plan` reads them all to choose it."""
    for n in range(count):
        (feature := folder / "specs" / f"{n:03}-feature").mkdir(parents=True)
        tasks = (
            f"- [{' ' if n == count - 1 else 'x'}] T{m:03} Export the report of page {m}\n" for m in range(50)
        )
        (feature / "tasks.md").write_text("## Phase 1: Work\n" + "".join(tasks))
    git_project(folder)
    commands = (
        partial(run, command, *each.split(), cwd=folder)
        for each in ("plans", "check-plan --all", "show-plan")
    )
    return [count, *medians(partial(list_plans, folder), partial(check_plans, folder), *commands, rounds=5)]
