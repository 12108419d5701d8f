"""Whole sessions of the real Claude Code and Codex, through the entries that `install-mcp` wrote."""

import pytest

from harness.programs import git, run, script
from harness.real_clients import claude, codex, run_scripted

PLAN = "# Shop\n\n## Work\n- [ ] Take cards [id: cards]\n- [ ] Send receipts [id: receipts]\n"
TICKED = "- [x] Take cards [id: cards] [agent: ada]\n"
WORK = [
    ("mcp__powerplan__claim_task", {}),
    ("mcp__powerplan__complete_task", {"task": "cards"}),
    ("mcp__taskman__sync", {"reason": "cards are taken"}),
]
SERVERS = ("mcp__powerplan", "mcp__taskman")
AS_ADA = {"PLANWORK_AGENT": "ada"}


@pytest.fixture
def project(project):
    (project / "PLAN.md").write_bytes(PLAN.encode())
    git(project, "add", "PLAN.md")
    git(project, "commit", "-qm", "Plan")
    run(script("taskman"), "init", cwd=project)
    return project


def install(client, project):
    for tool in ("powerplan", "taskman"):
        run(script(tool), "install-mcp", client, cwd=project)


def assert_done_in(worktree, project, session):
    assert TICKED in (worktree / "PLAN.md").read_text(), session.results
    assert (project / "PLAN.md").read_text() == PLAN
    assert "receipts" in run(script("powerplan"), "claim-task", "--agent", "bo", cwd=project).stdout
    run(script("taskman"), "sync", "pull", cwd=project)
    assert (project / ".agent-files/cards.md").read_text() == "Use the test key.\n", session.results


@pytest.fixture
def worktree(project):
    run(script("taskman"), "wt", "ada", cwd=project)
    (project / "worktrees/ada/.agent-files/cards.md").write_text("Use the test key.\n")
    return project / "worktrees/ada"


def test_claude_code_claims_completes_and_syncs_in_a_worktree(project, worktree):
    install("claude", project)
    session = run_scripted({"Go": WORK}, *claude(*SERVERS), stdin="Go", cwd=worktree, env=AS_ADA)
    assert_done_in(worktree, project, session)


def test_codex_does_so_unasked_and_runs_a_riskier_tool_only_if_it_is_approved(project, worktree):
    install("codex", project)
    steps = [
        *WORK,
        ("mcp__powerplan__remove_task", {"task": "receipts"}),
        ("mcp__powerplan__update_task", {"task": "receipts", "text": "Send receipts"}),
    ]
    command = codex(
        "mcp_servers.powerplan.tools.update_task.approval_mode='approve'",
        # A busy machine must not decide whether the script's first call finds its tool.
        "mcp_servers.powerplan.required=true",
        "mcp_servers.taskman.required=true",
    )
    session = run_scripted({"Go": steps}, *command, stdin="Go", cwd=worktree, env=AS_ADA)
    assert_done_in(worktree, project, session)
    assert ['"success":true' in result for result in session.results[-2:]] == [False, True]


def test_claude_codes_calls_follow_it_into_a_worktree(project):
    install("claude", project)
    worktree = project / ".claude/worktrees/cards"
    steps = [
        ("mcp__powerplan__show_plan", {}),
        ("EnterWorktree", {"name": "cards"}),
        ("mcp__taskman__wt", {}),
        ("Write", {"file_path": str(worktree / ".agent-files/cards.md"), "content": "Use the test key.\n"}),
        *WORK,
    ]
    command = claude(*SERVERS, "EnterWorktree", "Write")
    session = run_scripted({"Go": steps}, *command, stdin="Go", cwd=project, env=AS_ADA)
    assert_done_in(worktree, project, session)
