"""The sentences that go with a result."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best
from agent_task_planner.replan.advice import Recommendation
from agent_task_planner.replan.blockers import Blocker
from agent_task_planner.replan.situation import Situation
from agent_task_planner.schema.requests import NextActionRequest, TaskRequest
from agent_task_planner.schema.schedule_request import ScheduleRequest

_MOST_NAMED = 5
_FINE_COSTS = 10_000


def on_plan(request: TaskRequest, stopped: dict[int, Blocker], best: Best) -> list[str]:
    notes = _never_running(request, stopped)
    if not best.optimal:
        notes.append(_out_of_time("a better plan may exist"))
    elif not best.settled:
        notes.append(_out_of_time("the utility is proved best, but a cheaper plan may match it"))
    if _may_fail(request):
        notes.append("This plan assumes that every task succeeds; plan_next_action weighs the chances.")
    return notes


def on_advice(request: TaskRequest, situation: Situation, advice: Recommendation, clock: Clock) -> list[str]:
    notes = _lost_required(request, situation) + _never_running(request, situation.stopped)
    if clock.cut_short and advice.optimal:
        notes.append(_out_of_time("the action is proved best, but the plan after it may not be"))
    elif clock.cut_short:
        notes.append(_out_of_time("a better action may exist"))
    elif advice.by_lookahead:
        notes.append("There are too many outcomes to search them all, so this looks one step ahead.")
    return notes


def on_schedule(request: ScheduleRequest, optimal: bool, clock: Clock) -> list[str]:
    notes = [] if optimal else [_out_of_time("a better schedule may exist")]
    if optimal and request.deadline is not None and clock.cut_short:
        notes.append(_out_of_time("the utility is proved best, but these tasks may finish earlier"))
    graph = request.graph
    if not optimal and graph.cost_unit.parts > _FINE_COSTS:
        notes.append("Costs with fewer decimals are easier to prove.")
    if request.deadline is not None:
        late = [task for task in request.running if graph.tasks[graph.number[task]].cost > request.deadline]
        if late:
            named = ", ".join(map(repr, late[:_MOST_NAMED])) + (" and more" if late[_MOST_NAMED:] else "")
            notes.append(f"Still running at the deadline, and not counted in the utility: {named}.")
    if _may_fail(request):
        notes.append("This schedule assumes that every task succeeds.")
    return notes


def on_explanation(clock: Clock) -> list[str]:
    return [_out_of_time("the explanation is not complete")] if clock.expired() else []


def _may_fail(request: TaskRequest) -> bool:
    return not {task.success_probability for task in request.tasks} <= {None, 1}


def _lost_required(request: TaskRequest, situation: Situation) -> list[str]:
    ids = request.graph.ids
    notes = []
    for task, blocker in list(situation.lost.items())[:_MOST_NAMED]:
        notes.append(f"The required {ids[task]!r} cannot be done. {blocker.row_for(task, ids).reason}")
    if len(situation.lost) > len(notes):
        notes.append(f"{len(situation.lost) - len(notes)} more required tasks cannot be done.")
    return notes


def why_act(situation: Situation, advice: Recommendation) -> str:
    if situation.odds.gambles.isdisjoint(advice.committed):
        return "It is the first step of the plan."
    [gamble] = advice.committed
    is_needed = any(gamble in each.options for each in situation.odds.problem.needs)
    if advice.order[0] == gamble:
        why = "others need it" if is_needed else "has a fallback or a retry"
        return f"It may fail and {why}, so try it before spending the rest."
    why = "which others need" if is_needed else "has a fallback or a retry"
    return f"It leads to {situation.ids[gamble]!r}, which may fail and {why}."


def why_stop(request: NextActionRequest, situation: Situation, advice: Recommendation) -> str:
    if not advice.best.optimal:
        return _out_of_time("no useful task was found yet")
    if any(request.graph.cost[task] for task in situation.waiting):
        return "The rest of the budget is kept for required tasks that wait for a running one."
    if any(situation.odds.problem.utility):
        others = " and the other budgets" if request.other_budgets else ""
        return f"Nothing worth doing fits the remaining budget of {request.left_to_spend}{others}."
    if request.running:
        return "Nothing is worth starting until a running task ends."
    if situation.ids:
        return "The tasks that can still run have no utility."
    if situation.stopped:
        return "Every remaining task is blocked, ruled out or can never run."
    return "No tasks remain."


def _never_running(request: TaskRequest, stopped: dict[int, Blocker]) -> list[str]:
    """A contradiction in the constraints is most likely a slip, so it is told without being asked."""
    if not stopped:
        return []
    never = {task: blocker for task, blocker in stopped.items() if blocker.kind == "never"}
    origins = [task for task, blocker in never.items() if blocker.origin == task][:_MOST_NAMED]
    ids = request.graph.ids
    notes = [f"{ids[task]!r} {never[task].predicate(ids)}." for task in origins]
    if len(never) > len(origins):
        notes.append(f"{len(never) - len(origins)} more can never run; explain lists them.")
    return notes


def _out_of_time(consequence: str) -> str:
    return f"The time limit was reached: {consequence}. Raise time_limit_seconds to search on."
