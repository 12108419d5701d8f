"""The plan as text for an agent or a person to read."""

from __future__ import annotations

from collections.abc import Mapping

from powerplan.plan.model import Plan, Section
from powerplan.storage.record.events import Claim


def miniplan(plan: Plan, target: Section, before: int, after: int) -> str:
    """The target as it is in the file, between the heading lines of its neighbours."""
    earlier = [each for each in plan.iterations if each.start < target.start]
    later = [each for each in plan.iterations[len(earlier) :] if each.start >= target.end]
    parts = []
    last_parent = None
    for section in (*earlier[max(len(earlier) - before, 0) :], target, *later[:after]):
        parent = _parent(plan, section)
        if parent and parent is not last_parent and not parent.is_iteration:
            parts.append(plan.text_between(parent.start, parent.body))
        last_parent = parent
        parts.append(plan.text_between(section.start, section.end if section is target else section.body))
    return "".join(parts)


def holders(plan: Plan, claims: Mapping[str, Claim], shown: Section) -> str:
    """What follows a view, since claims are not in the file."""
    tasks = ((plan.by_id.get(id), claim) for id, claim in claims.items())
    lines = [
        f"{'Kept for' if claim.reserved else 'Claimed by'} {claim.agent}: {task.words[:100]} ({task.id})"
        for task, claim in tasks
        if task
    ]
    if any(task.markers.agent and task.is_open and task.id not in claims for task in plan.tasks_in(shown)):
        nobody = "No other task" if lines else "No task"
        lines.append(f"{nobody} is claimed. [agent:] only says who last changed a task.")
    return "\n".join(["", *lines, ""]) if lines else ""


def iteration_view(plan: Plan, section: Section) -> str:
    lines = [*underlined("CURRENT ITERATION", "=", 0), *underlined(label(section, "-"), "-")]
    if section.status:
        lines.append(f"status: {section.status}")
    lines.append(f"complete: {section.is_complete}  progress: [{section.done}/{section.total}]")
    if goal := plan.goal(section):
        lines.append(f"goal: {goal}")
    lines.append("")
    tasks = plan.tasks_in(section)
    depths = {None: -1} | dict.fromkeys(tasks, 0)
    for task in tasks:
        depths[task] = depths[task.parent] + 1
        lines.append(f"{'  ' * depths[task]}- [{'x' if task.done else task.mark}] {task.text}")
    if tasks:
        lines += ["", "ids by index: " + " ".join(f"{task.index}={task.id}" for task in tasks)]
    else:
        lines.append("[no tasks yet]")
    return "\n".join(lines) + "\n"


def label(section: Section, dash: str) -> str:
    return f"{section.version} {dash} {section.title}" if section.kind == "iteration" else section.version


def underlined(title: str, rule: str, shortest: int = 24) -> list[str]:
    return [title, rule * min(max(len(title), shortest), 72)]


def _parent(plan: Plan, section: Section) -> Section | None:
    """The major of a version, or the heading over a section that serves as one."""
    if section.heading.level <= 2 and section.kind != "iteration":
        return None
    for each in reversed(plan.sections_between(0, section.start)):
        if each.kind == "backlog":
            break
        if each.heading.level < section.heading.level:
            fits = each.kind == "major" if section.kind == "iteration" else each.heading.level > 1
            return each if fits else None
    return None
