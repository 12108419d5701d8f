"""A user's program. `mypy` checks it strictly, and test_callers.py runs it."""

from typing import assert_type

from agent_task_planner import InvalidRequest, PlanRequest, Task, select_tasks

request = PlanRequest(budget=6, tasks=[Task(id="a", utility=5, cost=4), Task(id="b", utility=3, cost=2.5)])
try:
    result = select_tasks(request)
except InvalidRequest as refusal:
    raise SystemExit(refusal.hint) from None
assert_type(result.optimal, bool)
print(", ".join(result.selected), result.total_utility + 1)
