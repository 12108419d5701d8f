"""Which engine runs when. Effort is counted in steps, not time, so the answer is always the same."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd, inf

from agent_task_planner.clock import Clock
from agent_task_planner.engines.branching import branch_and_bound
from agent_task_planner.engines.greedy import greedy_plan
from agent_task_planner.engines.relaxation import Relaxation, conflict_cliques
from agent_task_planner.problem import Best, Part, Problem

_SMALL = 30
"""Up to this many tasks, branching is usually done before anything else could be set up."""
_FIRST_WIDTH = 5
_MOST_FOR_MASKS = 4_000
"""Bit masks take memory by the square of the number of tasks."""


def solve(problem: Problem, clock: Clock, *, thorough: bool = True) -> Best:
    """The best plan found in time. Unless `thorough`, stop early on a hard problem."""
    best = Best(problem)
    if len(problem.cost) <= _SMALL:
        branch_and_bound(best, clock, nodes=1_500)
        if best.settled:
            return best
    part = problem.narrowed((), problem.tasks)
    assert part, "the empty plan is always feasible"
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


def solve_with(problem: Problem, forced: list[int], clock: Clock, *, thorough: bool = True) -> Best | None:
    """The best plan that includes `forced`, even if they are useless. None if there is no such plan."""
    if not forced:
        return solve(problem, clock, thorough=thorough)
    part = problem.narrowed(forced, problem.tasks)
    if part is None:
        return None
    inner = solve(part.problem, clock, thorough=thorough)
    plan = sorted(part.whole_plan(inner.plan))
    best = Best(problem, problem.utility_of(plan), problem.cost_of(plan))
    best.plan, best.settled = plan, inner.settled
    best.cap(best.utility + inner.bound - inner.utility)
    return best


def _in_largest_units(problem: Problem) -> tuple[Problem, int]:
    """Bounds round down to a whole unit, so larger units prove more."""
    utility_unit, cost_unit = gcd(*problem.utility) or 1, gcd(*problem.cost) or 1
    reduced = problem._replace(
        utility=[utility // utility_unit for utility in problem.utility],
        cost=[cost // cost_unit for cost in problem.cost],
        budget=min(problem.budget, sum(problem.cost)) // cost_unit,
    )
    return reduced, utility_unit


def _search(best: Best, clock: Clock, thorough: bool) -> None:
    problem = best.problem
    size = len(problem.cost)
    if problem.takes_all:
        best.offer(problem.tasks)
        best.settle()
        return
    cliques = conflict_cliques(problem, most=3 * size)
    # Conflicts more tangled than that make the relaxation slow and useless, so it is not told of them.
    relaxation = Relaxation(problem, cliques or [], clock)
    best.cap(relaxation.bound)
    if cliques is not None and relaxation.knows_constraints:
        best.offer(greedy_plan(problem, relaxation.shares))
        _widen_cores(best, relaxation, clock, thorough)
    else:
        best.offer(greedy_plan(problem))
        _prove(best, relaxation.cost_price, clock, thorough)


def _widen_cores(best: Best, relaxation: Relaxation, clock: Clock, thorough: bool) -> None:
    """Small cores find good plans, and each better plan shrinks the core that has to be searched in full."""
    width = _FIRST_WIDTH
    counted = None
    while relaxation.allowance(best) >= 0:
        if clock.expired():
            return
        core = relaxation.core(width, best)
        if len(core.free) > _SMALL and (counted := counted or relaxation.counted(best, clock)):
            best.cap(counted.bound)
            if counted.allowance(best) < 0:
                break
        part = best.problem.narrowed(core.taken, core.free)
        if part:
            inner = _search_part(best, part, relaxation.cost_price, clock, thorough and core.complete)
            if core.complete:
                best.cap(best.problem.utility_of(part.taken) + inner.bound)
                best.settled = inner.settled
                return
        elif core.complete:
            break
        width *= 3
    best.settle()


def _search_part(best: Best, part: Part, cost_price: float, clock: Clock, thorough: bool) -> Best:
    best.offer(part.taken)
    utility, cost = best.problem.utility_of(part.taken), best.problem.cost_of(part.taken)
    inner = Best(part.problem, best.utility - utility, best.cost - cost)
    inner.cap(best.bound - utility)
    _prove(inner, cost_price, clock, thorough)
    best.offer(part.whole_plan(inner.plan))
    return inner


def _prove(best: Best, cost_price: float, clock: Clock, thorough: bool) -> None:
    size, conflicts = len(best.problem.cost), len(best.problem.conflicts)
    dense = conflicts > 2 * size

    def branch(nodes: float) -> None:
        if size <= _MOST_FOR_MASKS:
            branch_and_bound(best, clock, nodes)

    def pareto(states: int) -> None:
        from agent_task_planner.engines.pareto import pareto_search

        pareto_search(best, cost_price, clock, states)

    def general(style: str, effort: float) -> None:
        from agent_task_planner.engines import cpsat

        cpsat.cp_sat(best, clock, getattr(cpsat, style), effort)

    steps: list[Callable[[], None]] = [
        lambda: branch(300 + (20 * conflicts if dense else 0)),
        lambda: pareto(100_000 + 1_000 * size),
    ]
    if thorough:
        steps += [
            lambda: general("LEAN", 0.05),
            lambda: pareto(30_000_000),
            lambda: general("LEAN", 1),
            lambda: general("PRESOLVED", inf),
        ]
    for step in steps:
        if best.settled or clock.expired():
            return
        step()
