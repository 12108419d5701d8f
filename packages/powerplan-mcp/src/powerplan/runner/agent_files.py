"""taskman's notes in a workspace, if the project has them."""

from __future__ import annotations

import json
import shutil
from contextlib import suppress

from planwork_core.git import clean_environment
from planwork_core.processes import run_child
from planwork_core.wording import listed
from powerplan.workspaces.workspace import AGENT_FILES, Workspace

_SECONDS = 300


def sync_agent_files(workspace: Workspace, agent: str, reason: str) -> tuple[bool, str]:
    """Whether all notes have left the workspace, and what to tell the person."""
    has_notes = (workspace.root / AGENT_FILES).exists()
    program = shutil.which("taskman")
    if not (program and (workspace.project.root / AGENT_FILES).is_dir()):
        return not has_notes, ""
    arguments = ["sync", "--keep-both", f"--reason={reason}"] if has_notes else ["wt"]
    env = clean_environment() | {"PLANWORK_AGENT": agent, "TASKMAN_PROJECT": str(workspace.root)}
    status, output, _ = run_child(
        [program, *arguments, "--json"], cwd=workspace.root, env=env, seconds=_SECONDS
    )
    reply = {}
    with suppress(ValueError):
        reply = json.loads(output)
    if status != 0:
        return not has_notes, f"taskman could not sync the notes in {workspace.root}: {reply.get('error')}"
    clashes = reply.get("clashes")
    return True, f"Two agents changed the same lines of {listed(clashes)}. Both are kept." if clashes else ""
