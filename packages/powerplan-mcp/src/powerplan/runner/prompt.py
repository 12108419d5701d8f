"""What an agent reads on its standard input."""

from __future__ import annotations

from powerplan.operations.brief_text import brief_lines
from powerplan.runner.units import Unit
from powerplan.team.brief import brief_of
from powerplan.team.readiness import Readiness

_ENDING = """
Work in the current folder, on this alone, then exit. Your changes are then committed, {checked}and merged,
and the plan is ticked for you.
If no file needs to change, tick the box in {plan} yourself.
If you need a person's decision, run: powerplan release-task {id} --ask "your question"
If you cannot do it, run: powerplan release-task {id} --note "what you tried"
"""


def prompt_for(readiness: Readiness, unit: Unit, check: str) -> str:
    plan = readiness.record.folder.inside
    lines = [
        f"Do this task from {plan}." if len(unit.tasks) == 1 else f"Do these tasks from {plan}, in order."
    ]
    said: set[str] = set()
    for task in unit.tasks:
        brief = brief_of(readiness, task)
        # What the tasks have in common is said once.
        for key in ("goal", "part_of", "last_output"):
            text = str(brief.get(key))
            if text in said:
                brief.pop(key, None)  # type: ignore[misc]
            said.add(text)
        lines += ["", f"Task {task.id}: {task.item.unlabelled}"]
        lines += [f"  {line}" for line in brief_lines(brief)]
    checked = f"checked with `{check}` " if check else ""
    return "\n".join(lines) + "\n" + _ENDING.format(id=unit.tasks[0].id, plan=plan, checked=checked)
