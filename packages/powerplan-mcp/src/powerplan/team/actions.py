"""Claiming tasks, finishing them and giving them back, within an edit. Operations and runs share these."""

from __future__ import annotations

from collections.abc import Sequence

from planwork_core.errors import InvalidArgument
from powerplan.edits.draft import Draft
from powerplan.errors import NotReady
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.nearby import checklist_of
from powerplan.plan.order.needs import open_needs
from powerplan.plan.order.solved import order_of
from powerplan.storage.editing import Edit
from powerplan.storage.record.events import Claim
from powerplan.storage.record.view import DEFAULT_MINUTES
from powerplan.team.steps import finished_containers, next_step


def claim(edit: Edit, tasks: Sequence[Task], agent: str, minutes: float = DEFAULT_MINUTES) -> None:
    edit.subjects = tasks
    for task in tasks:
        edit.record.claim(task, agent, minutes * 60)


def finish(edit: Edit, tasks: Sequence[Task], note: str | None, *, checklist: bool, force: bool) -> None:
    record = edit.record
    claims = {task: claim for task in tasks if (claim := record.claims.get(task.id))}
    for task in tasks:
        if task.mark is None:
            raise InvalidArgument(
                f"{task.id} is a backlog item without a box.",
                "Promote it with move_task, or use remove_task.",
            )
        items = open_checklist(edit.plan, task)
        if not force:
            record.require_free(task, edit.agent)
            require_needs(edit, task, tasks)
            if not checklist and (task in claims or not task.done):
                _require_checklist(
                    task, [each for each in items if each not in tasks and not each.item.optional]
                )
        for item in items if checklist else ():
            tick(edit, item, {})
        tick(edit, task, edit.file.agent_marker)
        if note:
            edit.sign(task, "done", note)
    for task in tasks:
        # A tick that is there already may be one that no longer counts.
        entry = record.entry(task)
        if not task.done or entry.claim or entry.kind in ("reopened", "failed"):
            record.settle("finished", task, edit.agent, note=note)
    # Only under a claim: a plain tick changes one byte.
    if any("." in (task.item.label or "") or edit.plan.has_bundles for task in claims):
        _follow_up(edit, claims, edit.agent, {task.position for task in tasks})


def give_back(edit: Edit, task: Task, note: str | None, *, failed: bool) -> None:
    if failed:
        edit.record.settle("failed", task, edit.agent, note=note)
        edit.mark(task, {"status": "failed"})
        if task.done:
            edit.rewrite(task, edit.line(task)._replace(mark=" "))
    elif task.id in edit.record.claims or edit.record.entry(task).candidate or note:
        edit.record.release(task, edit.agent, note=note)
    _release_steps(edit, task, edit.agent)
    if note:
        edit.sign(task, "tried", note)


def require_needs(edit: Edit, task: Task, ticked_too: Sequence[Task]) -> None:
    """Refuse a tick while the task's `[needs:]` are open. Order that is only implied never stops one."""
    plan, record = edit.plan, edit.record
    if not task.markers.needs or (task.done and record.entry(task).kind != "reopened"):
        return
    reopened = [
        need
        for name in task.markers.needs
        if (need := plan.by_id.get(name)) and need.done and record.entry(need).kind == "reopened"
    ]
    names = [each.id for each in reopened if each not in ticked_too] + open_needs(plan, task, ticked_too)
    if names:
        raise NotReady(
            f"Task {task.id} needs {', '.join(names[:10])}, still open here.",
            "Finish or merge that first, or drop the need with update_task. force=true ticks it anyway.",
        )


def _require_checklist(task: Task, left: list[Task]) -> None:
    if left:
        raise NotReady(
            f"Task {task.id} has {len(left)} open item(s) on its checklist.",
            "If they are met, pass checklist=true. Otherwise go on, or release_task.",
            checklist=[{"id": each.id, "text": each.words} for each in left],
        )


def tick(edit: Draft, task: Task, signature: dict[str, str]) -> None:
    edit.mark(task, cleared_status(task) | signature)
    if not task.done:
        edit.rewrite(task, edit.line(task)._replace(mark="x"))


def _follow_up(edit: Edit, claims: dict[Task, Claim], agent: str | None, done: set[int]) -> None:
    for task, claim in claims.items():
        for container in finished_containers(edit.plan, task, done):
            tick(edit, container, {})
        if claim.agent == agent and (step := next_step(edit.plan, task, done)):
            edit.record.claim(step, claim.agent, claim.seconds, reserved=True)


def open_checklist(plan: Plan, task: Task) -> list[Task]:
    if not plan.nested_in(task):  # Then the order need not be worked out.
        return []
    return [each for each in checklist_of(plan, task) if each.is_open and not each.item.dropped]


def cleared_status(task: Task) -> dict[str, str]:
    return {"status": ""} if task.markers.status else {}


def _release_steps(edit: Edit, task: Task, agent: str | None) -> None:
    """Releasing any box under a `Task N` heading gives up the rest of them."""
    for id, claim in list(edit.record.claims.items()):
        if claim.reserved and claim.agent == agent:
            step = edit.plan.by_id[id]
            box = order_of(edit.plan).box(step)
            parts = box.part.bundle.walk() if box and box.part.bundle else ()
            if any(each.first <= task.position < each.stop for each in parts):
                edit.record.release(step, agent)
