"""What each engine and bound of selection is worth: the same problems with it taken out."""

import json
import time
from contextlib import ExitStack
from statistics import geometric_mean
from unittest.mock import Mock, patch

from agent_task_planner import PlanRequest, clock, select_tasks
from agent_task_planner.selection.engines.branch_and_bound import Tree
from benchmarks.measuring import print_table
from benchmarks.planner_families import FAMILIES, deep_value, family_problem
from benchmarks.planner_problems import SHAPES, selection_problem
from benchmarks.planner_rules import KINDS, rules_problem
from benchmarks.planner_selection import SEED, timed

SECONDS = 1


def _nothing(*arguments, **options):
    return None


WITHOUT = {
    "branch_and_bound": {"portfolio.branch_and_bound": _nothing, "solve.branch_and_bound": _nothing},
    "sweep": {"engines.sweep.sweep": _nothing},
    "knapsack": {"engines.knapsack.solve_knapsack": _nothing},
    "block_search": {"engines.block_search.BlockSearch": Mock()},
    "cpsat": {"engines.cpsat.cp_sat": _nothing},
    "message_passing": {"engines.message_passing.pass_messages": _nothing},
    "local_search": {"portfolio.local_search": _nothing},
    "Relaxing by minimum cuts": {"bounds.relaxation.goes_by_cuts": _nothing, "solve.goes_by_cuts": _nothing},
    "Bounding the number of tasks": {"bounds.relaxation.Relaxation.counted": _nothing},
    "Fixing tasks along their links": {"bounds.reduced_costs.Cores._spread_firmness": _nothing},
    "Branching's bound by cliques": {"engines.branch_and_bound.Tree._clique_bound": Tree._ratio_bound},
}


def _problems(data):
    yield from (family_problem(family, size, SEED) for family in FAMILIES for size in (50, 150, 500, 2000))
    yield from (selection_problem(*shape, size, SEED) for shape in SHAPES for size in (20, 50, 200, 1000))
    yield from (rules_problem(kind, size, SEED) for kind in KINDS for size in (20, 50, 200))
    yield deep_value(400, 2800, SEED)
    for path in sorted((data / "selection").glob("*.json")) if data else ():
        yield json.loads(path.read_bytes())["request"]


def _solved(request, replacements):
    """The time and the result, and whether any replacement was called."""
    calls = []

    def noted(replacement):
        return lambda *arguments, **options: calls.append(1) or replacement(*arguments, **options)

    with ExitStack() as patches:
        patches.enter_context(patch.object(clock, "monotonic", time.process_time))
        for name, replacement in replacements.items():
            patches.enter_context(patch(f"agent_task_planner.selection.{name}", noted(replacement)))
        return *timed(lambda: select_tasks(request), enough_ms=10), bool(calls)


def taken_out(options):
    effects = {name: [] for name in WITHOUT}
    for sent in _problems(options.data):
        request = PlanRequest.model_validate(sent | {"time_limit_seconds": SECONDS})
        select_tasks(request.model_copy(update={"time_limit_seconds": SECONDS / 10}))
        ms, plan, _ = _solved(request, {})
        for name, replacements in WITHOUT.items():
            its_ms, its_plan, differs = _solved(request, replacements)
            lost = 100 * (plan.total_utility - its_plan.total_utility) / (plan.total_utility or 1)
            effects[name].append(
                (its_ms / ms, plan.optimal > its_plan.optimal, lost) if differs else (1, 0, 0)
            )
    rows = []
    for name, found in effects.items():
        slowdowns, proofs_lost, utility_lost = zip(*found, strict=True)
        rows.append(
            (
                name,
                geometric_mean(slowdowns),
                float(max(slowdowns)),
                sum(proofs_lost),
                float(max(utility_lost)),
            )
        )
    columns = ("Without", "Times as long", "At worst", "Proofs lost", "Most utility lost, %")
    print_table(f"Selection on {len(found)} problems, {SECONDS} s limit", columns, rows)
