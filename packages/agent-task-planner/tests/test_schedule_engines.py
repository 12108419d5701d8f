"""Each of scheduling's bounds and engines alone, against brute force."""

from math import inf

from hypothesis import given, settings

from agent_task_planner import ScheduleRequest
from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.bounds import bound_by_pools
from agent_task_planner.scheduling.cpsat import cp_sat
from agent_task_planner.scheduling.dispatch import dispatch
from agent_task_planner.scheduling.evolution import Evolution
from agent_task_planner.scheduling.exclusion import exclusive_groups
from agent_task_planner.scheduling.margins import widen_margins
from agent_task_planner.scheduling.project import Timetable
from agent_task_planner.scheduling.reading import project_of
from schedule_oracles import Rules, exact, schedule_requests


@settings(max_examples=150)
@given(schedule_requests(most=5))
def test_bounds_stay_below_the_optimum_and_engines_keep_the_rules(sent):
    request, rules, clock = ScheduleRequest.model_validate(sent), Rules(sent), Clock(60)
    project, graph = project_of(request), request.graph
    optimum = rules.earliest_finish() * graph.cost_unit.parts
    pools = project.pools + exclusive_groups(project, 5)

    def poor_timetable():
        return Timetable(project, dispatch(project, list(project.tasks), project.duration))

    def keeps_the_rules(best):
        times = [exact(graph.cost_unit.number(start)) for start in best.starts]
        return rules.allow(dict(zip(graph.ids, times, strict=True)))

    best = poor_timetable()
    assert keeps_the_rules(best)
    best.finish = inf  # So that no bound is skipped for being needless.
    widen_margins(best)
    bound_by_pools(best, pools, clock)
    assert best.bound <= optimum
    Evolution(best, clock).run(20)
    assert keeps_the_rules(best)

    best = poor_timetable()
    if not best.optimal:
        cp_sat(best, pools, clock, inf)
    assert (best.finish, best.bound) == (optimum, optimum)
    assert keeps_the_rules(best)
