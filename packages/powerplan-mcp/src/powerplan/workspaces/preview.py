"""What a run would copy, set up and check, in words."""

from __future__ import annotations

from collections.abc import Iterator

from planwork_core.wording import listed
from powerplan.workspaces.project import Project
from powerplan.workspaces.setup import proposed_setup, setup_inputs, setup_steps


def preparation(project: Project) -> Iterator[tuple[str, str]]:
    """Each with its name. What has nothing to say is left out."""
    if project.included_paths:
        yield "copies", f"{listed(project.included_paths, 10)}, by .worktreeinclude"
    manifests = project.git.fields("ls-files", "-z", "--", *setup_inputs("", project.root))
    if steps := setup_steps(project.settings.setup, manifests):
        yield "set-up", "; ".join(map(str, steps))
    elif proposal := proposed_setup(project.root):
        yield "set-up", f"none, so your own environment serves. {proposal}"
    if project.settings.check:
        yield "check", project.settings.check
