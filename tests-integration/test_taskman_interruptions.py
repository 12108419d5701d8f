"""An interrupted `init`, `wt` or push leaves nothing that blocks the next try or passes for success."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import taskman
from harness.agent_files import append, assert_all_have, cli, clones, write
from harness.programs import git, git_project, script
from planwork_core import processes
from planwork_core.tools import Call

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stalls are shell scripts, and the kills signals")


def stall(flag):
    """A shell command that writes its process group to `flag` and waits for that file to go."""
    group = f"'{script('python')}' -c 'import os; print(os.getpgrp())'"
    return f"{group} >{flag}.new; mv {flag}.new {flag}; while [ -e {flag} ]; do sleep .05; done"


def wait_for(flag):
    deadline = time.monotonic() + 60
    while not flag.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def cancel_at(flag, operation, root, *arguments):
    call = Call.none()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(operation, taskman.Store(root, call=call), *arguments)
        wait_for(flag)
        call.cancelled.set()
        with pytest.raises(taskman.PlanworkError, match="cancelled"):
            running.result()


@pytest.mark.parametrize("how", ["cancelled", "killed", "killed, and git goes on"])
def test_wt_during_the_checkout(tmp_path, how):
    project, flag = tmp_path / "project", tmp_path / "busy"
    project.mkdir()
    for name, text in {"a": "a", "m": "m", "z": "z", ".gitattributes": "m filter=slow"}.items():
        (project / name).write_text(text)
    (store,) = clones(project, 1)
    git(project, "config", "filter.slow.smudge", f"{stall(flag)}; cat")
    if how == "cancelled":
        cancel_at(flag, taskman.add_worktree, store.root, "ada")
    else:
        with subprocess.Popen([script("taskman"), "wt", "ada"], cwd=project) as doomed:
            wait_for(flag)
            doomed.kill()
        if how == "killed":
            os.killpg(int(flag.read_text()), signal.SIGKILL)
        assert taskman.list_worktrees(store)[1].state == "unfinished"
    git(project, "config", "--unset", "filter.slow.smudge")
    with ThreadPoolExecutor(1) as pool:
        again = pool.submit(taskman.add_worktree, store, "ada")
        time.sleep(0.2)
        flag.unlink()
        made = again.result()
    assert (made.state, (made.path / "z").exists(), git(made.path, "status", "--porcelain")) == (
        "synced",
        True,
        "",
    )
    assert taskman.remove_worktree(store, "ada").saved is None


def test_a_cancelled_push_leaves_no_lock(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "team.git")
    (store,) = clones(tmp_path / "project", 1, (tmp_path / "team.git").as_uri())
    hook, flag = tmp_path / "team.git/hooks/reference-transaction", tmp_path / "busy"
    hook.write_text(f"#!/bin/sh\n[ $1 = prepared ] || exit 0\n{stall(flag)}\n")
    hook.chmod(0o755)
    append(store, "- news")
    cancel_at(flag, taskman.sync, store.root, "why")
    assert not list((tmp_path / "team.git").rglob("*.lock"))
    hook.unlink()
    assert_all_have([store], ["- news"])


@pytest.mark.parametrize("origin", [None, "../team.git"])
def test_init_stopped_before_any_of_its_programs(tmp_path, monkeypatch, origin):
    start = processes.run_child
    for last in range(0, 200, int(os.environ.get("INIT_STEP", 7))):
        steps = iter(range(last))

        def counted(*arguments, steps=steps, **options):
            if next(steps, None) is None:
                raise KeyboardInterrupt
            return start(*arguments, **options)

        project = git_project(tmp_path / str(last) / "project")
        git(project.parent, "init", "-q", "--bare", "team.git")
        with monkeypatch.context() as patch:
            patch.setattr(processes, "run_child", counted)
            try:
                taskman.init(project, origin)
                return
            except KeyboardInterrupt:
                pass
        taskman.init(project, origin)
        assert "# Status" in git(project / (origin or ".agent-files.git"), "show", "main:STATUS.md"), last
    pytest.fail("init never ended")


@pytest.mark.parametrize("folder", [".agent-files/.git", ".agent-files.git"])
def test_init_after_a_half_done_git_init(tmp_path, folder):
    half = git_project(tmp_path) / folder
    (half / "refs").mkdir(parents=True)
    for name, text in {"HEAD": "ref: refs/heads/main\n", "config": "", "config.lock": ""}.items():
        (half / name).write_text(text)
    cli(tmp_path, "init")
    write(store := taskman.Store(tmp_path / ".agent-files"), "- news\n")
    assert_all_have([store], ["- news"])
