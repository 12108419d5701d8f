"""What a model is told, and given by default, beyond the operations' own declarations."""

INSTRUCTIONS = (
    "PLAN.md is this project's record of work. Begin with show_miniplan. Add a task before you do it and "
    "complete it afterwards, through these tools: other agents may be editing too. In a team, call "
    "claim_task, do the work, then complete_task, or release_task with a note of what you tried.\n"
    "Every tool takes plan_path (a file or folder; default: the nearest PLAN.md; pass it when you work in "
    "another worktree) and agent (your id: pass the same one each time; it marks your changes and keeps "
    "your claims). task takes an id, the text, or whole words of it; ids never shift, indexes (from 1) do. "
    "expect refuses unless the task has that text. force on a task overrides another agent's claim."
)

DEFAULTS: dict[str, dict[str, object]] = {"next_task": {"limit": 30}}
"""Where a model should get less than a program does."""
