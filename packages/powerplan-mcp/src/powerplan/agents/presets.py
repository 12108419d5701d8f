"""The clients that `--with` knows, as data: their flags, and how to read their output."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from powerplan.agents.sandbox import Bounds, Sandbox
from powerplan.agents.streams import claude, codex, copilot, gemini, opencode
from powerplan.agents.streams.lines import EventReader

Words = tuple[str, ...]


class Preset(NamedTuple):
    """Its words may hold `{folder}`, `{session}` and `{dollars}`. The prompt goes to standard input."""

    read: EventReader
    always: Words
    to_work: Words
    to_read: Words
    """For a session that may change nothing."""
    to_resume: Words
    """These come last. Without them, each start is a new session."""
    to_cap_cost: Words = ()
    without_sandbox: Words = ()
    sandbox: Sandbox | None = None
    reports_cost: bool = False
    variables_to_read: Mapping[str, str] = {}


def _claudes_sandbox(bounds: Bounds) -> list[str]:
    sandbox = {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "network": {"allowedDomains": ["*"], "allowLocalBinding": True},
        # Left to itself, it opens the repository's git folder, and with that every branch.
        "filesystem": {"allowWrite": bounds.writable, "denyWrite": bounds.git_folders},
    }
    return ["--settings", json.dumps({"sandbox": sandbox})]


def _codexs_sandbox(bounds: Bounds) -> list[str]:
    return [
        "--sandbox=workspace-write",
        "-csandbox_workspace_write.network_access=true",
        "-csandbox_workspace_write.exclude_slash_tmp=true",
        *(f"--add-dir={folder}" for folder in bounds.writable),
    ]


PRESETS = {
    "claude": Preset(
        claude.read,
        always=("--print", "--output-format=stream-json", "--verbose"),
        to_work=("--permission-mode=acceptEdits", "--allowedTools=Bash,Read,WebFetch,WebSearch"),
        to_read=("--tools=Read,Grep,Glob", "--allowedTools=Read,Grep,Glob", "--strict-mcp-config"),
        to_resume=("--resume={session}",),
        to_cap_cost=("--max-budget-usd={dollars}",),
        sandbox=Sandbox(_claudes_sandbox, {"bwrap": "bubblewrap", "socat": "socat"}, "--settings"),
        reports_cost=True,
    ),
    "codex": Preset(
        codex.read,
        always=(
            *("exec", "--json", "--skip-git-repo-check", "-capproval_policy=never"),
            "--cd={folder}",  # Else a resumed session stays in its first folder.
            "-callow_login_shell=false",  # It would replace PATH.
        ),
        to_work=(),
        to_read=("--sandbox=read-only",),
        to_resume=("resume", "{session}", "-"),
        without_sandbox=("--sandbox=danger-full-access",),
        sandbox=Sandbox(_codexs_sandbox, {"bwrap": "bubblewrap"}, "--sandbox"),
    ),
    "gemini": Preset(
        gemini.read,
        always=("--output-format=stream-json", "--skip-trust"),
        to_work=("--approval-mode=yolo",),
        to_read=("--approval-mode=default",),
        to_resume=("--resume={session}",),
    ),
    "opencode": Preset(
        opencode.read,
        always=("run", "--format=json", "--dir={folder}"),
        to_work=("--auto",),
        to_read=(),
        variables_to_read={"OPENCODE_PERMISSION": '{"edit": "deny", "bash": "deny"}'},
        to_resume=(),  # Resumed from another folder, it would work on in its first, and print nothing.
        reports_cost=True,
    ),
    "copilot": Preset(
        copilot.read,
        always=("--output-format=json", "--no-ask-user", "--allow-all"),
        to_work=(),
        to_read=("--deny-tool=write", "--deny-tool=shell"),
        to_resume=("--session-id={session}",),
    ),
}
