"""What else follows when a claimed task is one step of something larger."""

from __future__ import annotations

from powerplan.plan.model import Plan, Task
from powerplan.plan.order.directives import is_any_order
from powerplan.plan.order.solved import order_of


def finished_containers(plan: Plan, task: Task, done: set[int]) -> list[Task]:
    """The tasks above this one whose subtasks are now all done. Their positions are added to `done`."""
    order = order_of(plan)
    containers = []
    box = order.box(task)
    while box and (box := box.parent) and box.role == "container":
        subtasks = (link.target for link in order.open_links(box.position) if link.source == "nesting")
        if not done.issuperset(subtasks):
            break
        done.add(box.position)
        containers.append(plan.entries[box.position])
    return containers


def next_step(plan: Plan, task: Task, done: set[int]) -> Task | None:
    """Under the same `Task N` heading. Whoever began those boxes gets the rest."""
    order = order_of(plan)
    box = order.box(task)
    bundle = box.part.bundle if box else None
    if bundle is None or is_any_order(plan):
        return None
    steps = (each for each in order.open_boxes if each.part.bundle is bundle and each.position not in done)
    waiting = [each for each in steps if each.role == "work" and not each.optional]
    # A parent comes after its subtasks.
    following = next((each for each in waiting if not any(child in waiting for child in each.children)), None)
    return plan.entries[following.position] if following else None
