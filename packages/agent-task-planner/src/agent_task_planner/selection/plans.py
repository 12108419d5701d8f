"""The best plan that can be carried out, with tasks that it must include.

The engines see a choice among options only as a rule on the set of tasks. Here it must have an order too.
"""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.problem import AnyOf, Best, Problem
from agent_task_planner.selection.solve import solve


def best_plan(problem: Problem, forced: list[int], clock: Clock, *, thorough: bool = True) -> Best | None:
    """The best plan that includes `forced`, even if they are useless. None if none is found."""
    if problem.any_of:
        best = best_effort(problem, forced, clock, thorough=thorough)
        if set(best.plan).issuperset(forced):
            return best
        return None if thorough or best.optimal else best_plan(problem, forced, clock)
    if not forced:
        return solve(problem, clock, thorough=thorough)
    part = problem.narrowed(forced, problem.tasks)
    if part is None:
        return None
    inner = solve(part.problem, clock, thorough=thorough)
    return _carried_over(problem, sorted(part.whole_plan(inner.plan)), inner)


def best_effort(problem: Problem, wanted: list[int], clock: Clock, *, thorough: bool = True) -> Best:
    """The best of the plans with as many of `wanted` as can be. It is in an order of execution."""
    utility, bonus = problem.utility.copy(), sum(problem.utility) + 1
    for task in set(wanted):
        utility[task] += bonus
    best = Best(problem._replace(utility=utility))
    rules = list(problem.any_of)
    # Rings are broken a few at a time, so where there may be any, quick searches come first.
    in_earnest = thorough and all(option < task for task, options in rules for option in options)
    while True:
        found = solve(best.problem._replace(any_of=rules), clock, thorough=in_earnest)
        plan = problem.runnable(found.plan)
        best.offer(plan)
        best.cap(found.bound)
        if stuck := set(found.plan).difference(plan):
            rules += _ways_into_rings(problem, stuck, set(plan))
            best.offer(_refilled(best.problem, plan, clock))
        elif found.settled:
            best.settle()
        if best.settled or clock.expired() or (not stuck and in_earnest == thorough):
            return _carried_over(problem, _without_spares(best.problem, best.plan), best)
        in_earnest = in_earnest or (thorough and not stuck)


def _refilled(problem: Problem, plan: list[int], clock: Clock) -> list[int]:
    """With the budget that a ring had taken spent on tasks that can run."""
    rest = problem.narrowed(plan, problem.tasks)
    assert rest, "the plan is feasible"
    pinned = rest.problem.pinned(rest.problem.tasks, rest.problem.utility.__getitem__)
    return rest.whole_plan(pinned.whole_plan(solve(pinned.problem, clock, thorough=False).plan))


def _carried_over(problem: Problem, plan: list[int], inner: Best) -> Best:
    """`inner` is the same plan, in a problem whose utilities differ by a constant."""
    best = Best(problem, problem.utility_of(plan), problem.cost_of(plan))
    best.plan, best.settled = plan, inner.settled
    best.cap(best.utility + inner.bound - inner.utility)
    return best


def _ways_into_rings(problem: Problem, stuck: set[int], done: set[int]) -> list[AnyOf]:
    """Rules that every real plan keeps and this one breaks: a ring needs an option outside it."""
    waits_for = {task: options for task, options in problem.needs if done.isdisjoint(options)}
    rules, seen = [], set[int]()
    for task in sorted(stuck):
        path = set()
        while task not in seen:
            seen.add(task)
            path.add(task)
            task = next(option for option in waits_for[task] if option in stuck)
        if task in path:
            ring, reached = {task}, [task]
            for member in reached:
                new = [option for option in waits_for[member] if option in stuck and option not in ring]
                ring.update(new)
                reached += new
            outside = sorted({option for member in ring for option in waits_for[member]} - ring)
            rules += [AnyOf(member, outside) for member in sorted(ring)]
    return rules


def _without_spares(problem: Problem, plan: list[int]) -> list[int]:
    """In order, and without the useless options that the plan can do without."""
    while len(fewer := _pass_over_spares(problem, plan)) < len(plan):
        plan = problem.without_waste(fewer)
    return problem.runnable(plan)


def _pass_over_spares(problem: Problem, plan: list[int]) -> set[int]:
    members = set(plan)
    relied_on = set()
    for task, options in problem.needs:
        if task in members and len(taken := members.intersection(options)) == 1:
            relied_on.update(taken)
    spares = [task for task in plan if not problem.utility[task] and task not in relied_on]
    for task in reversed(spares):
        if len(problem.runnable(members - {task})) == len(members) - 1:
            members.remove(task)
    return members
