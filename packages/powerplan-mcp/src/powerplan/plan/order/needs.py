"""Which of a task's written needs are still open."""

from __future__ import annotations

from collections.abc import Sequence

from powerplan.plan.model import Plan, Task
from powerplan.plan.order.solved import Order, order_of
from powerplan.plan.order.written import is_foreign, needs_of


def open_needs(plan: Plan, task: Task, ticked_too: Sequence[Task] = ()) -> list[str]:
    """The graph is built only for a need that may be met without a tick: a container or a heading."""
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
        return (
            not box
            or box.role != "container"
            or any(
                link.source == "nesting" and link.target not in ticked
                for link in order.open_links(need.position)
            )
        )
    return any(position not in ticked for position in open_under(order, name))


def open_under(order: Order, label: str) -> list[int]:
    """The positions of the required work that is left under a heading."""
    parts = {part for phase in order.outline.namesakes(label) for part in phase.walk()}
    boxes = (box for box in order.open_boxes if box.part in parts)
    return [box.position for box in boxes if box.role in ("work", "started") and not box.optional]
