"""The engines in turn, cheapest first, with more effort each time round.

Effort is counted in steps, never in time, so a problem always gets the same answer. The figures were tuned on
the benchmarks' generated shapes of 50 to 1,000 tasks, with other seeds, and on the public problems.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.bounds.cliques import few_cliques
from agent_task_planner.selection.engines.branch_and_bound import branch_and_bound
from agent_task_planner.selection.engines.decision_diagram import build_diagram
from agent_task_planner.selection.engines.greedy import greedy_plan
from agent_task_planner.selection.engines.local_search import local_search

Turn = Callable[[], None]

# Telling the shape of the conflicts; tuned on random conflict graphs of 40 to 200 tasks.
_TOO_FEW_FOR_CP_SAT = 40
_TANGLED_CONFLICTS_A_TASK = 2.5
_DENSE_SHARE_OF_PAIRS = 0.2

# The first turns, which cost less than starting CP-SAT. A visit is one task looked at in one node.
_MOST_TASKS_TO_BRANCH_FIRST = 2_000
_FIRST_NODES = 400
_FIRST_VISITS = 15_000
_FIRST_VISITS_IF_TANGLED = 2_000_000
_FIRST_NODES_A_CONFLICT = 2
_FIRST_NODES_A_DENSE_CONFLICT = 20
_NARROW_DIAGRAM = 64
_FIRST_STATES = 5_000

# Graphs of prerequisites; tuned on layered graphs, trees and the public next-release problems.
_TASKS_A_RARE_CONFLICT = 10
_FIRST_BLOCK_NODES = 20
_TOO_FEW_FOR_MESSAGES = 300
_STEPS = 300
_STEP_GROWTH = 3

# The rounds, in which the engines get roughly equal time; tuned on knapsacks with conflicts.
_GROWTH = 6
_BLOCK_NODES = 1_000
_LEAN_SECONDS = 0.15
_PRESOLVED_SECONDS = 0.05
_VISITS_IF_DENSE = 5_000_000
_VISITS_IF_TANGLED = 1_000_000
_MOVES = 500
_MOST_MOVES_IF_TANGLED = 3_000
_PAIRS_A_MOVE = 10

# Long sweeps, for near-ties among large numbers and for many budgets; tuned on public knapsacks.
_WIDE_DIAGRAM = 256
_STATES = 60_000
_LONG_SWEEPS = 3


def run_engines(best: Best, prices: list[float], clock: Clock, thorough: bool) -> None:
    """Until `best` is settled or time is up. Unless `thorough`, only as long as it is cheap."""
    if best.problem.fits_64_bits:
        turns = _turns(best, prices, clock, thorough)
    else:
        turns = _turns_in_python(best, clock, thorough)
    while not best.settled and not clock.expired() and (turn := next(turns, None)):
        turn()


def _turns_in_python(best: Best, clock: Clock, thorough: bool) -> Iterator[Turn]:
    """Only these engines take integers of any size."""
    size = len(best.problem.cost) or 1
    yield partial(branch_and_bound, best, clock, _FIRST_VISITS / size)
    for turn in count() if thorough else ():
        effort = _GROWTH**turn
        yield partial(branch_and_bound, best, clock, _VISITS_IF_TANGLED * effort / size)
        yield partial(local_search, best, best.plan or greedy_plan(best.problem), clock, _MOVES * effort)


def _shape_of_conflicts(problem: Problem) -> tuple[bool, bool]:
    """Whether they are tangled, and whether they are also dense.

    Conflicts that come in groups give CP-SAT good bounds. A tangle does not, and in a dense one plans are so
    short that branching is the best engine.
    """
    size, conflicts = len(problem.cost), len(problem.conflicts)
    if conflicts <= _TANGLED_CONFLICTS_A_TASK * size:
        return False, False
    if size <= _TOO_FEW_FOR_CP_SAT:
        return True, True
    if few_cliques(problem) is not None:
        return False, False
    return True, conflicts > _DENSE_SHARE_OF_PAIRS * size**2 / 2


def _first_nodes(problem: Problem, tangled: bool, dense: bool) -> float:
    size, conflicts = len(problem.cost) or 1, len(problem.conflicts)
    if tangled:
        nodes_a_conflict = _FIRST_NODES_A_DENSE_CONFLICT if dense else _FIRST_NODES_A_CONFLICT
        return min(nodes_a_conflict * conflicts, _FIRST_VISITS_IF_TANGLED / size)
    if size > _MOST_TASKS_TO_BRANCH_FIRST:
        return 0
    return min(_FIRST_NODES, _FIRST_VISITS / size)


def _turns(best: Best, prices: list[float], clock: Clock, thorough: bool) -> Iterator[Turn]:
    """A generator, so that numpy and OR-Tools are imported only when their turn comes."""
    problem, size = best.problem, len(best.problem.cost)
    tangled, dense = _shape_of_conflicts(problem)
    if nodes := _first_nodes(problem, tangled, dense):
        yield partial(branch_and_bound, best, clock, nodes, prices)

    from agent_task_planner.selection.bounds.cuts import suits_cuts
    from agent_task_planner.selection.engines.message_passing import pass_messages

    blocks = None
    if len(problem.conflicts) * _TASKS_A_RARE_CONFLICT <= size and suits_cuts(problem):
        from agent_task_planner.selection.engines.block_search import BlockSearch

        blocks = BlockSearch(best, clock)
        yield partial(blocks.run, _FIRST_BLOCK_NODES)
    yield from _sweep(best, prices, clock, _NARROW_DIAGRAM, _FIRST_STATES)
    if blocks:
        yield partial(blocks.run, _GROWTH * _FIRST_BLOCK_NODES)
    for turn in count() if thorough else ():
        if size > _TOO_FEW_FOR_MESSAGES and (problem.prerequisites or problem.conflicts):
            yield partial(pass_messages, best, clock, _STEPS * _STEP_GROWTH**turn)
        if blocks:
            yield partial(blocks.run, _BLOCK_NODES * _GROWTH**turn)
        if turn < _LONG_SWEEPS:
            yield from _sweep(best, prices, clock, _WIDE_DIAGRAM, _STATES * _GROWTH**turn)
        yield from _round(best, clock, _GROWTH**turn)


def _sweep(best: Best, prices: list[float], clock: Clock, width: int, states: int) -> Iterator[Turn]:
    from agent_task_planner.selection.engines.sweep import sweep

    if layers := build_diagram(best.problem, prices, width):
        yield partial(sweep, best, layers, prices, clock, states)


def _round(best: Best, clock: Clock, effort: int) -> Iterator[Turn]:
    from agent_task_planner.selection.engines.cpsat import LEAN, PRESOLVED, cp_sat

    def improve(moves: int) -> None:
        local_search(best, best.plan or greedy_plan(best.problem), clock, moves * effort)

    size = len(best.problem.cost)
    tangled, dense = _shape_of_conflicts(best.problem)
    if tangled:
        pairs = size**2 // 2
        yield partial(improve, moves=min(pairs // _PAIRS_A_MOVE, _MOST_MOVES_IF_TANGLED))
    if dense:
        yield partial(branch_and_bound, best, clock, _VISITS_IF_DENSE * effort / size)
    yield partial(cp_sat, best, clock, LEAN, _LEAN_SECONDS * effort)
    if tangled and not dense:
        yield partial(branch_and_bound, best, clock, _VISITS_IF_TANGLED * effort / size)
    yield partial(cp_sat, best, clock, PRESOLVED, _PRESOLVED_SECONDS * effort)
    yield partial(improve, moves=_MOVES)
