"""The engines in turn, cheapest first, with more effort each time round.

Effort is counted in steps, never in time, so a problem always gets the same answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best
from agent_task_planner.selection.bounds.cliques import few_cliques
from agent_task_planner.selection.engines.branch_and_bound import branch_and_bound
from agent_task_planner.selection.engines.greedy import greedy_plan
from agent_task_planner.selection.engines.local_search import local_search

_TOO_FEW_FOR_CP_SAT = 40


def run_engines(best: Best, cost_price: float, clock: Clock, thorough: bool) -> None:
    """Until `best` is settled or time is up. Unless `thorough`, only as long as it is cheap."""
    turns = _turns(best, cost_price, clock, thorough)
    while not best.settled and not clock.expired() and (turn := next(turns, None)):
        turn()


def _turns(best: Best, cost_price: float, clock: Clock, thorough: bool) -> Iterator[Callable[[], None]]:
    """A generator, so that numpy and OR-Tools are imported only when their turn comes."""
    size, conflicts = len(best.problem.cost), len(best.problem.conflicts)
    # Conflicts that come in groups give CP-SAT good bounds. A tangle does not, and if a fifth of all pairs
    # are in it, plans are so short that branching is the best engine.
    small = size <= _TOO_FEW_FOR_CP_SAT
    tangled = conflicts > 2.5 * size and (small or few_cliques(best.problem) is None)
    dense = tangled and (small or conflicts > size**2 / 10)

    def branch(nodes: float) -> None:
        branch_and_bound(best, clock, nodes)

    def improve(moves: int) -> None:
        local_search(best, best.plan or greedy_plan(best.problem), clock, moves)

    if tangled:
        yield partial(branch, nodes=min((20 if dense else 2) * conflicts, 2_000_000 / size))
    elif size <= 2_000:
        yield partial(branch, nodes=15_000 / max(size, 20))

    from agent_task_planner.selection.engines.pareto import pareto_search

    yield partial(pareto_search, best, cost_price, clock, width=64, states=100_000 + 1_000 * size)
    if not thorough:
        return

    from agent_task_planner.selection.engines.cpsat import LEAN, PRESOLVED, cp_sat

    for turn in count():
        effort = 6**turn
        if tangled:
            yield partial(improve, moves=min(size**2 // 20, 3_000) * effort)
        if dense:
            yield partial(branch, nodes=5_000_000 * effort / size)
        yield partial(cp_sat, best, clock, LEAN, 0.15 * effort)
        if tangled and not dense:
            yield partial(branch, nodes=1_000_000 * effort / size)
        if turn == 0:
            yield partial(pareto_search, best, cost_price, clock, width=256, states=30_000_000)
        yield partial(cp_sat, best, clock, PRESOLVED, 0.05 * effort)
        yield partial(improve, moves=500 * effort)
