"""Other ways to schedule, each with one worker. Each gives (finish or utility, proved); None if it has none.

Run as a script, it answers JSON lines, so that PyJobShop can live in an environment of its own.
"""

import json
import sys
import time

from ortools.sat.python import cp_model


def _amounts(resource):
    return zip(resource["tasks"], resource.get("amounts") or [1] * len(resource["tasks"]), strict=True)


def pyjobshop(request, seconds):
    from pyjobshop import Model, SolveStatus

    model = Model()
    held = {task["id"]: {} for task in request["tasks"]}
    pools = []
    team = [{"capacity": request["agents"], "tasks": list(held)}] if request.get("agents") else []
    for resource in team + request["resources"]:
        # A machine is its faster way to say a capacity of 1.
        exclusive = resource["capacity"] == 1
        for task_id, amount in _amounts(resource):
            held[task_id][len(pools)] = 0 if exclusive else amount
        pools.append(model.add_machine() if exclusive else model.add_renewable(resource["capacity"]))
    tasks = {task_id: model.add_task() for task_id in held}
    for task in request["tasks"]:
        uses = held[task["id"]]
        model.add_mode(tasks[task["id"]], [pools[pool] for pool in uses], task["cost"], list(uses.values()))
    for each in request["prerequisites"]:
        model.add_end_before_start(tasks[each["requires"]], tasks[each["task"]])
    result = model.solve(time_limit=seconds, display=False, num_workers=1)
    if result.status not in (SolveStatus.OPTIMAL, SolveStatus.FEASIBLE):
        return None, False
    return round(result.objective), result.status == SolveStatus.OPTIMAL


def cp_sat(request, seconds):
    """The textbook model. Without a deadline, it is told that no finish beats work ÷ agents."""
    model, tasks, deadline = cp_model.CpModel(), request["tasks"], request.get("deadline")
    work = sum(task["cost"] for task in tasks)
    horizon = work if deadline is None else deadline
    finish = model.new_int_var(0 if deadline else -(-work // (request.get("agents") or work)), horizon, "")
    done, spans = {}, {}
    for task in tasks:
        done[task["id"]] = present = model.new_bool_var("") if deadline else True
        start = model.new_int_var(0, horizon, "")
        spans[task["id"]] = span = model.new_optional_fixed_size_interval_var(
            start, task["cost"], present, ""
        )
        model.add(span.end_expr() <= finish).only_enforce_if(present)
    for each in request["prerequisites"]:
        task, need = each["task"], each["requires"]
        model.add(spans[need].end_expr() <= spans[task].start_expr()).only_enforce_if(done[task])
        if deadline:
            model.add_implication(done[task], done[need])
    for first, second in request.get("conflicts", ()):
        model.add(done[first] + done[second] <= 1)
    team = [{"capacity": request["agents"], "tasks": list(spans)}] if request.get("agents") else []
    for resource in team + request["resources"]:
        uses = dict(_amounts(resource))
        model.add_cumulative([spans[task_id] for task_id in uses], list(uses.values()), resource["capacity"])
    if deadline:
        model.maximize(sum(task["utility"] * done[task["id"]] for task in tasks))
    else:
        model.minimize(finish)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, 1
    status = solver.solve(model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None, False
    return round(solver.objective_value), status == cp_model.OPTIMAL


if __name__ == "__main__":
    for line in sys.stdin:
        peer, request, seconds = json.loads(line)
        began = time.perf_counter()
        value, proved = {"PyJobShop": pyjobshop, "CP-SAT": cp_sat}[peer](request, seconds)
        print(json.dumps([(time.perf_counter() - began) * 1000, value, proved]), flush=True)
