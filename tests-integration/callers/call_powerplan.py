"""A user's program. `mypy` checks it strictly, and test_callers.py runs it."""

from typing import assert_type

import powerplan

plan = powerplan.PlanFile("PLAN.md", agent="ada")
powerplan.create_plan(plan, "Shop", seed_major=False)
powerplan.create_iteration(plan, "v0.1.0", "First")
powerplan.add_tasks(plan, "v0.1.0", ["Take cards [id: cards]", "Send receipts [needs: cards]"])
try:
    if task := powerplan.claim_task(plan)["task"]:
        assert_type(task["id"], str)
        powerplan.complete_task(plan, task["id"], note="done")
except powerplan.PlanworkError as refusal:
    raise SystemExit(refusal.hint) from None

readiness = powerplan.Readiness.of(plan)
print(", ".join(readiness.standing(each).state for each in readiness.plan.tasks))
