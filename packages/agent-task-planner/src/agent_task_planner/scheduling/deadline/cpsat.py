"""CP-SAT on a shortlist: with the schedule, or only with the work that must fit, which gives a bound."""

from __future__ import annotations

from itertools import compress

from agent_task_planner.clock import Clock
from agent_task_planner.native.cp_sat import SolverRun, minimize
from agent_task_planner.scheduling.cpsat import LEAN, gap, interval, pool_constraint
from agent_task_planner.scheduling.deadline.shortlist import Shortlist
from agent_task_planner.selection.engines.cpsat import rules

_WITH_LP = "linearization_level:2 add_lp_constraints_lazily:false cut_level:0"
_MOST_OPENINGS = 8
"""For each pool, the times from which the remaining work is checked against the remaining room."""


def relaxed_choice(best: Shortlist, clock: Clock, effort: float) -> list[int]:
    """The tasks with the most utility whose work fits every pool. Empty if none beats the best."""
    attempt = minimize(_choice(best), f"{LEAN} {_WITH_LP}", effort, clock)
    _cap(best, attempt)
    return list(compress(best.problem.tasks, attempt.values))


def cp_sat(best: Shortlist, clock: Clock, effort: float) -> None:
    """Variable n says whether task n is done, and the second half of them are the starts, in grains."""
    project, grain, size = best.project, best.project.grain, len(best.project.duration)
    deadline, running = best.deadline // grain, set(project.running)
    duration = [each // grain for each in project.duration]
    parts = [
        f"constraints{{enforcement_literal:{task} {interval(size + task, length)}}}"
        for task, length in enumerate(duration)
    ]
    parts.append(_choice(best))
    for task, head in enumerate(project.heads):
        last = 0 if task in running else deadline - duration[task]
        parts.append(f"variables{{domain:[{head // grain},{last}]}}")
    parts += [
        f"constraints{{enforcement_literal:{task} {gap(size + task, size + need, duration[need], deadline)}}}"
        for task, need in project.prerequisites
    ]
    parts += map(pool_constraint, project.pools)
    attempt = minimize("".join(parts), f"{LEAN} linearization_level:0", effort, clock)
    if values := attempt.values:
        by_start = sorted(compress(project.tasks, values), key=values[size:].__getitem__)
        best.offer(best.fitted(by_start))
    _cap(best, attempt)


def _cap(best: Shortlist, attempt: SolverRun) -> None:
    if attempt.finished:
        best.cap(best.problem.utility_of(compress(best.problem.tasks, attempt.values)))
    elif attempt.lower_bound is not None:
        best.cap(-attempt.lower_bound)


def _choice(best: Shortlist) -> str:
    problem, promised = best.problem, set(best.promised)
    parts = [f"variables{{domain:[{int(task in promised)},1]}}" for task in problem.tasks]
    loss = [-utility for utility in problem.utility]
    parts.append(
        f"objective{{vars:{list(problem.tasks)} coeffs:{loss} domain:[{-best.bound},{-best.utility - 1}]}}"
    )
    parts.append(rules(problem))
    project, grain = best.project, best.project.grain
    heads, duration = project.heads, project.duration
    for capacity, uses in project.pools:
        times = sorted({heads[task] for task in uses})
        for opens in times[:: -(-len(times) // _MOST_OPENINGS)]:
            work = {
                task: min(duration[task], heads[task] + duration[task] - opens) // grain * amount
                for task, amount in uses.items()
                if heads[task] + duration[task] > opens
            }
            room = (best.deadline - opens) // grain * capacity
            if sum(work.values()) > room:
                terms = f"vars:{list(work)} coeffs:{list(work.values())}"
                parts.append(f"constraints{{linear{{{terms} domain:[0,{room}]}}}}")
    return "".join(parts)
