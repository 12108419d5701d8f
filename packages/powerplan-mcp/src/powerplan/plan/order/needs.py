"""Which of a task's written needs are still open."""

from __future__ import annotations

from collections.abc import Sequence

from powerplan.plan.model import Plan, Task
from powerplan.plan.order.solved import Order, order_of
from powerplan.plan.order.written import is_foreign, needs_of


def open_needs(plan: Plan, task: Task, ticked_too: Sequence[Task] = ()) -> list[str]:
    """The names among a task's needs that are not met, if the tasks in `ticked_too` were done."""
    return [name for name in needs_of(plan, task.markers) if is_open(plan, name, ticked_too)]


def is_open(plan: Plan, name: str, ticked_too: Sequence[Task] = ()) -> bool:
    if is_foreign(name):
        return not plan.is_met_elsewhere(name)
    need = plan.by_id.get(name)
    if need and (need.done or need in ticked_too):
        return False
    if need and not need.item.label:
        return True
    order, ticked = order_of(plan), {each.position for each in ticked_too}
    if need:
        box = order.box(need)
        if not box or box.role != "container":
            return True
        subtasks = (link.target for link in order.open_links(need.position) if link.source == "nesting")
        return not ticked.issuperset(subtasks)
    return not ticked.issuperset(open_under(order, name))


def open_under(order: Order, label: str) -> list[int]:
    """The positions of the required work that is left under a heading."""
    parts = dict.fromkeys(part for phase in order.outline.namesakes(label) for part in phase.walk())
    return [position for part in parts for position in order.required_work.get(part, ())]
