"""What an agent reads on its standard input."""

from __future__ import annotations

from powerplan.operations.brief_text import brief_lines
from powerplan.runner.units import Unit
from powerplan.team.brief import brief_of
from powerplan.team.readiness import Readiness

_ENDING = """
Work in the current folder, on this alone, then exit. Your changes are then committed, {checked}and merged, and the plan is ticked for you.
If you need a person's decision, run: powerplan release-task {id} --ask "your question"
If you cannot do it, run: powerplan release-task {id} --note "what you tried"
"""  # noqa: E501


def prompt_for(readiness: Readiness, unit: Unit, check: str) -> str:
    where = readiness.record.folder.inside
    lines = [
        f"Do this task from {where}." if len(unit.tasks) == 1 else f"Do these tasks from {where}, in order."
    ]
    shared: set[str] = set()
    for task in unit.tasks:
        brief = brief_of(readiness, task)
        for key in ("goal", "part_of", "last_output"):
            said = str(brief.get(key))
            if said in shared:
                brief.pop(key, None)  # type: ignore[misc]
            shared.add(said)
        lines += [
            "",
            f"Task {task.id}: {task.item.unlabelled}",
            *(f"  {line}" for line in brief_lines(brief)),
        ]
    checked = f"checked with `{check}` " if check else ""
    return "\n".join(lines) + "\n" + _ENDING.format(id=unit.tasks[0].id, checked=checked)
