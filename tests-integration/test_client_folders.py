"""Which project a server works on, wherever its client starts it, and in a sandbox's mounts."""

import sys

import pytest

from harness.programs import git, git_project, run, script
from harness.stdio import StdioClient

PLAN = "## Work\n- [ ] Dig [id: dig]\n- [ ] Rake [id: rake]\n- [ ] Sow [id: sow]\n"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/PLAN.md").write_bytes(PLAN.encode())
    return git_project(tmp_path / "app")


@pytest.fixture
def worktree(project):
    git(project, "worktree", "add", "-q", "../ada")
    return project.with_name("ada")


def ticks(folder):
    return [line.split()[2] for line in (folder / "PLAN.md").read_text().splitlines() if "[x]" in line]


def test_a_server_started_in_the_home_folder_works_in_the_open_one(home):
    workspace = git_project(home / "code/shop")
    with StdioClient(script("powerplan"), cwd=home, roots=[]) as client:
        for arguments in ({}, {"plan_path": "PLAN.md"}, {"force": True}):
            assert "full path" in client.attempt("create_plan", title="Shop", **arguments).text
        assert not (home / "PLAN.md").exists()
        client.call("create_plan", title="Chores", plan_path="~")
        client.roots = [workspace]
        assert "There is no PLAN.md" in client.attempt("show_plan").text
        client.call("create_plan", title="Shop")
    assert "Chores" in (home / "PLAN.md").read_text()
    assert "Shop" in (workspace / "PLAN.md").read_text()


def test_calls_follow_the_client_into_a_worktree_and_out(project, worktree):
    with StdioClient(script("powerplan"), cwd=project, roots=[project]) as client:
        client.call("claim_task", agent="ada")
        client.roots = [worktree]
        client.call("complete_task", task="dig", agent="ada")
        client.roots = [project]
        client.call("complete_task", task="sow")
    assert (ticks(project), ticks(worktree)) == (["Sow"], ["Dig"])


def test_a_subagent_stays_in_the_worktree_where_it_claimed(project, worktree):
    with StdioClient(script("powerplan"), cwd=project, roots=[project]) as client:
        client.call("claim_task", agent="ada", plan_path=str(worktree))
        assert str(worktree) in client.call("complete_task", task="dig", agent="ada").data["notice"]
        client.call("claim_task", task="rake", agent="ada")
        client.call("complete_task", task="rake", agent="ada")
        client.call("complete_task", task="sow", agent="bo")
        assert (ticks(project), ticks(worktree)) == (["Sow"], ["Dig", "Rake"])
        git(project, "worktree", "remove", "--force", worktree)
        assert "notice" not in client.call("list_iterations", agent="ada").data


def test_a_claim_made_by_another_process_is_followed_while_it_lasts(project, worktree):
    run(script("powerplan"), "claim-task", "--agent", "ada", cwd=worktree)
    with StdioClient(script("powerplan"), cwd=project, env={"PLANWORK_AGENT": "ada"}) as client:
        client.call("complete_task", task="dig")
        client.call("complete_task", task="sow")
    assert (ticks(project), ticks(worktree)) == (["Sow"], ["Dig"])


def in_mounts(mounts, folder, *command):
    """Run with each folder mounted by itself, as `rw` or `ro`."""
    lines = [
        f'mount --bind "{path}" "{path}" && mount -o remount,bind,{mode} "{path}"' for path, mode in mounts
    ]
    shell = " && ".join([*lines, f'cd "{folder}"', '"$@"'])
    return run("unshare", "-rm", "sh", "-c", shell, "sh", *command, check=False)


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Mount namespaces are Linux's")


@linux_only
def test_a_write_crosses_two_mounts_of_one_device(project, worktree):
    mounts = [(worktree, "rw"), (project / ".git", "rw")]
    result = in_mounts(mounts, worktree, script("powerplan"), "complete-task", "dig")
    assert (result.returncode, ticks(worktree)) == (0, ["Dig"]), result.stderr
    assert git(worktree, "status", "--porcelain") == " M PLAN.md\n"


@linux_only
def test_the_plan_can_be_edited_while_the_git_folder_is_read_only(project):
    result = in_mounts([(project / ".git", "ro")], project, script("powerplan"), "complete-task", "dig")
    assert (result.returncode, ticks(project)) == (0, ["Dig"]), result.stderr


@linux_only
def test_a_read_only_mount_is_named(project, worktree):
    result = in_mounts([(worktree, "ro")], worktree, script("powerplan"), "complete-task", "dig")
    assert (result.returncode, ticks(worktree)) == (1, [])
    assert f"llow writing to {worktree}" in result.stderr
