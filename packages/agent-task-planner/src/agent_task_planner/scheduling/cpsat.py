"""The general engine: CP-SAT, between the bound and the best finish known."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.native.cp_sat import minimize
from agent_task_planner.scheduling.placing import place, starts_of
from agent_task_planner.scheduling.project import Pool, TeamProblem, Timetable

# Presolve and the LP cost more than they save, once the bounds and the exclusive groups are given.
LEAN = (
    "cp_model_presolve:false cp_model_probing_level:0 symmetry_level:0 use_sat_inprocessing:false "
    "use_precedences_in_disjunctive_constraint:false use_disjunctive_constraint_in_cumulative:false "
    "new_linear_propagation:false"
)
_MOST_ENERGY = 2**60


def fits_cp_sat(project: TeamProblem, horizon: int) -> bool:
    """It adds up times, and multiplies them by amounts, in 64 bits."""
    widest = max([sum(pool.uses.values()) for pool in project.pools], default=1)
    return horizon // project.grain * (widest + len(project.duration)) < _MOST_ENERGY


def cp_sat(best: Timetable, pools: list[Pool], clock: Clock, effort: float) -> None:
    """Variable n is the start of task n, in grains, and the last one is the finish."""
    project, grain = best.project, best.project.grain
    duration = [each // grain for each in project.duration]
    latest, finish = best.finish // grain - 1, len(duration)
    heads, tails = best.margins
    running = set(project.running)
    parts = []
    for task in project.tasks:
        last = 0 if task in running else latest - duration[task] - tails[task] // grain
        parts.append(f"variables{{domain:[{heads[task] // grain},{last}]}}")
    parts.append(f"variables{{domain:[{best.bound // grain},{latest}]}} objective{{vars:{finish} coeffs:1}}")
    parts += [f"constraints{{{interval(task, length)}}}" for task, length in enumerate(duration)]
    waits = project.prerequisites + [(finish, task) for task in project.tasks if not project.dependants[task]]
    parts += [f"constraints{{{gap(task, need, duration[need], latest)}}}" for task, need in waits]
    parts += map(pool_constraint, pools)
    attempt = minimize("".join(parts), f"{LEAN} linearization_level:0", effort, clock)
    if attempt.values:
        # CP-SAT leaves tasks that are not critical anywhere, so place each as early as it can go.
        best.offer(starts_of(project, place(project, project.order_of(attempt.values))))
    if attempt.finished:
        best.raise_bound(best.finish)
    elif attempt.lower_bound:
        best.raise_bound(min(attempt.lower_bound * grain, best.finish))


def interval(start: int, length: int) -> str:
    return (
        f"interval{{start{{vars:{start} coeffs:1}} end{{vars:{start} coeffs:1 offset:{length}}} "
        f"size{{offset:{length}}}}}"
    )


def gap(later: int, earlier: int, least: int, most: int) -> str:
    return f"linear{{vars:[{later},{earlier}] coeffs:[1,-1] domain:[{least},{most}]}}"


def pool_constraint(pool: Pool) -> str:
    """Constraint n must be the interval of task n."""
    capacity, uses = pool
    if 2 * min(uses.values()) > capacity:
        return f"constraints{{no_overlap{{intervals:{list(uses)}}}}}"
    demands = "".join([f"demands{{offset:{amount}}}" for amount in uses.values()])
    return f"constraints{{cumulative{{capacity{{offset:{capacity}}} intervals:{list(uses)} {demands}}}}}"
