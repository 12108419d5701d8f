"""The tasks next to one task in the order: its checklist, and those that it unlocks."""

from __future__ import annotations

from powerplan.plan.model import Plan, Task
from powerplan.plan.order.boxes import WORK, is_checklist_item
from powerplan.plan.order.solved import Order


def checklist_of(plan: Plan, task: Task) -> list[Task]:
    found: dict[Task, None] = {}
    for nested in plan.nested_in(task):
        if (nested.parent is task or nested.parent in found) and is_checklist_item(nested.item):
            found[nested] = None
    return list(found)


def unlocked_by(order: Order, task: Task, most: int) -> list[str]:
    """The tasks that name it or come straight after it. A later phase is not listed task by task."""
    found = []
    queue = [task.position]
    for node in queue:
        for waiter in order.waiters.get(node, ()):
            gate = order.graph.gates.get(waiter)
            if gate is None:
                found.append(waiter)
            elif node == task.position and gate.kind in ("earlier", "group", "start"):
                queue.append(waiter)
    work = (node for node in sorted(set(found)) if order.boxes.at[node].role in WORK)
    return [order.name(node) for node in work][:most]
