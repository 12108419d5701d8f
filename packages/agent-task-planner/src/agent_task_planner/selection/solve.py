"""Solving a problem: shrinking it to the tasks in doubt, and handing those to the engines."""

from __future__ import annotations

from math import gcd

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.bounds.cliques import conflict_cliques
from agent_task_planner.selection.bounds.one_budget import summed
from agent_task_planner.selection.bounds.reduced_costs import Core, Cores
from agent_task_planner.selection.bounds.relaxation import Relaxation, goes_by_cuts
from agent_task_planner.selection.engines.branch_and_bound import branch_and_bound
from agent_task_planner.selection.engines.greedy import greedy_plan
from agent_task_planner.selection.portfolio import run_engines

_SMALL = 30
"""Up to this many tasks, branching is usually done before anything else could be set up."""
_SMALL_NODES = 800
"""What branching may spend on those: about the time of setting up the relaxation."""
_PLAIN_NODES = 120
"""The same, if the short cut for knapsacks follows."""
_SMALL_IF_DEEP = 70
_DEEP_NODES = 300
"""A deep graph has few plans, so the same holds for more tasks; tuned on layered graphs."""
_FIRST_WIDTH = 7
_WIDENING = 4
"""The first core's tasks on each side, and their growth; tuned on generated shapes of 50 to 1,000 tasks."""
_HUGE_BLOCK = 500
_FAR_SHORT = 0.99
"""With more tasks split, a greedy plan below this share of the bound is too poor a start; tuned on layers."""
_SLOW_FOR_SIMPLEX = 2_000
"""Tasks, if there are even more constraints."""
_FIRST_STEPS = (90, 450)
"""Of message passing. Ten times as many rarely gain 1% more."""
_MOST_CLIQUES_A_TASK = 3
"""With more, the conflicts are a tangle, on which the simplex solver is slow and its bound useless."""


def solve(problem: Problem, clock: Clock, *, thorough: bool = True) -> Best:
    """The best plan found in time. Unless `thorough`, stop early on a hard problem."""
    best = Best(problem)
    size = len(problem.cost)
    plain = not (problem.prerequisites or problem.conflicts or problem.other_budgets or problem.any_of)
    if size <= _SMALL:
        branch_and_bound(best, clock, nodes=_PLAIN_NODES if plain else _SMALL_NODES)
    elif size <= _SMALL_IF_DEEP and len(problem.prerequisites) >= size:
        branch_and_bound(best, clock, nodes=_DEEP_NODES)
    if plain and not best.settled:
        from agent_task_planner.selection.engines.knapsack import solve_knapsack

        solve_knapsack(best)
    if best.settled:
        return best
    part = problem.viable()
    reduced, utility_unit = _in_largest_units(part.problem)
    inner = Best(reduced)
    clock.status = lambda: (
        f"The best plan so far has at least {inner.utility / max(inner.bound, 1):.2%} of the optimum"
    )
    _search(inner, clock, thorough)
    best.offer(part.whole_plan(inner.plan))
    best.cap(inner.bound * utility_unit)
    best.settled = inner.settled
    return best


def _in_largest_units(problem: Problem) -> tuple[Problem, int]:
    """Bounds round down to a whole unit, so larger units prove more."""
    utility_unit, cost_unit = gcd(*problem.utility) or 1, gcd(*problem.cost) or 1
    reduced = problem._replace(
        utility=problem.utility if utility_unit == 1 else [each // utility_unit for each in problem.utility],
        cost=problem.cost if cost_unit == 1 else [each // cost_unit for each in problem.cost],
        budget=min(problem.budget, sum(problem.cost)) // cost_unit,
        other_budgets=[each for each in problem.other_budgets if sum(each.amounts) > each.capacity],
    )
    return reduced, utility_unit


def _search(best: Best, clock: Clock, thorough: bool) -> None:
    problem = best.problem
    size = len(problem.cost)
    if problem.takes_all:
        best.offer(problem.tasks)
        best.settle()
        return
    # Without cliques, the relaxation knows only the budget. For a few tasks that is not worth improving.
    cliques = None
    if (size > _SMALL or problem.other_budgets) and not clock.expired():
        cliques = conflict_cliques(problem, most=_MOST_CLIQUES_A_TASK * size)
    slow = cliques is not None and _simplex_may_be_slow(problem, cliques)
    if slow:
        rough = Best(summed(problem)._replace(any_of=()))
        if goes_by_cuts(rough.problem, []) or not problem.prerequisites:
            Relaxation(rough.problem, [], clock).cap(rough)
            best.cap(rough.bound)
        _pass_messages(best, clock)
    relaxed = problem._replace(prerequisites=[], any_of=()) if cliques is None else problem
    relaxation = Relaxation(relaxed, cliques or [], clock)
    relaxation.cap(best)
    guided = cliques is not None and relaxation.knows_constraints
    best.offer(greedy_plan(problem, relaxation.shares if guided else None))
    huge_block = size > _HUGE_BLOCK and sum([0 < share < 1 for share in relaxation.shares]) > _HUGE_BLOCK
    if huge_block and not slow:
        _pass_messages(best, clock)
    if not guided:
        run_engines(best, relaxation.budget_prices, clock, thorough)
    elif not best.settled:
        _widen_cores(best, relaxation, clock, thorough)


def _simplex_may_be_slow(problem: Problem, cliques: list[list[int]]) -> bool:
    """If so, it may use up the time limit, and a good plan and a rough bound must come first."""
    size, rows = len(problem.cost), len(cliques) + len(problem.prerequisites)
    return _SLOW_FOR_SIMPLEX < size < rows and not goes_by_cuts(problem, cliques)


def _pass_messages(best: Best, clock: Clock) -> None:
    from agent_task_planner.selection.engines.message_passing import pass_messages

    for steps in _FIRST_STEPS:
        if best.utility < _FAR_SHORT * best.bound:
            pass_messages(best, clock, steps)


def _widen_cores(best: Best, relaxation: Relaxation, clock: Clock, thorough: bool) -> None:
    """Small cores find good plans, and each better plan shrinks the core that has to be searched in full."""
    rankings = [Cores(relaxation)]
    width = _FIRST_WIDTH
    while not best.settled and not clock.expired():
        cores = min(rankings, key=lambda each: each.in_doubt(best))
        core = cores.core(width, best)
        if len(core.free) > _SMALL and len(rankings) == 1 and (counted := relaxation.counted(best, clock)):
            counted.cap(best)
            rankings.append(Cores(counted))
            continue
        _search_core(best, core, cores.relaxation.budget_prices, clock, thorough)
        if core.complete:
            return
        width *= _WIDENING


def _search_core(best: Best, core: Core, prices: list[float], clock: Clock, thorough: bool) -> None:
    part = best.problem.narrowed(core.taken, core.free)
    if part is None:
        if core.complete:
            best.settle()
        return
    best.offer(part.taken)
    utility, cost = best.problem.utility_of(part.taken), best.problem.cost_of(part.taken)
    inner = Best(part.problem, best.utility - utility, best.cost - cost)
    inner.cap(best.bound - utility, best.least_cost - cost)
    run_engines(inner, prices, clock, thorough and core.complete)
    best.offer(part.whole_plan(inner.plan))
    if core.complete:
        best.cap(utility + inner.bound)
        if inner.settled:
            best.settle()
