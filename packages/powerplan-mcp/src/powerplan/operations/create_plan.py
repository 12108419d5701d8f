"""Starting a plan."""

from typing import Annotated

from powerplan.errors import PlanExists
from powerplan.newer_typing import NotRequired
from powerplan.operations import text_arguments
from powerplan.operations.results import PlanUpdated
from powerplan.plan.order.boxes import PLACEHOLDER
from powerplan.storage.editing import replace_whole, replacing
from powerplan.storage.plan_file import PlanFile


class PlanCreated(PlanUpdated):
    created: bool
    title: str
    backup: NotRequired[str]


def create_plan(
    plan: PlanFile,
    title: str,
    goal: str | None = None,
    philosophy: str | None = None,
    force: Annotated[bool, "Replace an existing plan, keeping a backup"] = False,
    seed_major: Annotated[bool, "Add a first iteration, v0.1.0; default true"] = True,
) -> PlanCreated:
    """Start a new PLAN.md."""
    title, goal = text_arguments.one_line("title", title), text_arguments.joined("goal", goal)
    facts = {"Goal": goal, "Philosophy": text_arguments.joined("philosophy", philosophy)}
    paragraphs = [f"# {title}", *(f"**{name}:** {text}" for name, text in facts.items() if text), "---"]
    if seed_major:
        first_goal = goal or "Get the project going"
        paragraphs.append("## v0.1 — Foundation\n> The first usable version.")
        paragraphs.append(f"### v0.1.0 — Bootstrap\n**Goal:** {first_goal}\n- [ ] {PLACEHOLDER}")
    data = ("\n\n".join(paragraphs) + "\n").encode()
    with replacing(plan) as (folder, old):
        entry = plan.journal_entry(folder, "create_plan", title)
        if old is not None and not force:
            raise PlanExists(
                f"There is a plan at {plan.location} already.",
                "Read it with show_miniplan, or pass force=true to replace it; a backup is kept.",
            )
        replace_whole(plan, folder, old, data, entry)
    reply: PlanCreated = {
        "success": True,
        "path": plan.location,
        "message": "plan created",
        "created": True,
        "title": title,
        "iterations": 1 if seed_major else 0,
    }
    if "backup" in entry:
        reply["backup"] = folder.file(entry["backup"])
    return reply
