"""land_task, and claims that wait, on real git."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import powerplan
from harness.landing import first_parents, project, python_command
from harness.programs import git, run, script
from harness.stdio import StdioClient
from plan_testing import ids, iteration, text_of
from planwork_core.tools import Call

PLAN = iteration("- [ ] Api [id: api]", "- [ ] Docs [id: docs]", "- [ ] Ship [id: ship] [needs: api]")
CHECK = python_command("import os; print('TOKEN' + '-123'); exit(os.path.exists('broken'))")
on_posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups")


class Worker:
    def __init__(self, main, name):
        self.folder = main.parent / name
        git(main, "worktree", "add", "-q", "-b", name, self.folder)
        self.plan = powerplan.PlanFile(self.folder, name)

    def do(self, task, **files):
        powerplan.claim_task(self.plan, task)
        for name, text in (files or {task: task}).items():
            (self.folder / name).write_text(f"{text}\n")

    def land(self, **arguments):
        return powerplan.land_task(self.plan, **{"message": "work", **arguments})


@pytest.fixture
def main(tmp_path):
    return project(tmp_path / "main", PLAN, check=CHECK)


def state(main, task):
    return powerplan.get_task(powerplan.PlanFile(main), task)["task"]["state"]


def hook(main, name, body):
    path = main / ".git" / "hooks" / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(f"#!/bin/sh\n{body}\n".encode())
    path.chmod(0o755)


@pytest.mark.parametrize("driver", [True, False])
@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_neighbouring_tasks_land_at_once_as_one_merge_commit_each(tmp_path, driver, autocrlf):
    main = project(tmp_path / "main", PLAN, check=CHECK)
    git(main, "config", "core.autocrlf", autocrlf)
    if driver:
        powerplan.install_driver(main / "PLAN.md", [sys.executable, "-m"])
    workers = {"api": Worker(main, "ada"), "docs": Worker(main, "bo")}
    for task, worker in workers.items():
        worker.do(task)
        powerplan.add_note(worker.plan, task, f"about {task}")
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda worker: worker.land(note="done well"), workers.values()))
    assert all(reply["checked"] and reply["trunk"] == "main" for reply in replies)
    assert sorted(first_parents(main)) == [
        "Merge api into main: Api (ada)",
        "Merge docs into main: Docs (bo)",
    ]
    assert [state(main, task) for task in ("api", "docs", "ship")] == ["done", "done", "ready"]
    assert (main / "PLAN.md").read_text().count("done well") == 2
    for folder in (main, *(worker.folder for worker in workers.values())):
        assert git(folder, "status", "--porcelain") == ""
    assert "not merged" not in powerplan.show_plan(powerplan.PlanFile(main))


def test_the_check_sees_the_merged_tree_with_its_tick_and_a_failure_changes_nothing(main):
    both = "import os; exit('[x] Docs' in open('PLAN.md').read() and os.path.exists('api'))"
    git(main, "config", "powerplan.check", f"{CHECK} && {python_command(both)}")
    ada, bo = Worker(main, "ada"), Worker(main, "bo")
    ada.do("api")
    bo.do("docs")
    ada.land()
    with pytest.raises(powerplan.CheckFailed) as failure:
        bo.land()
    assert "TOKEN-123" in failure.value.details["output"]
    assert len(first_parents(main)) == 1
    assert state(main, "docs") == state(bo.folder, "docs") == "claimed"
    assert "[ ] Docs" in text_of(bo.plan)
    assert git(bo.folder, "status", "--porcelain") == ""
    assert "TOKEN-123" in powerplan.get_task(bo.plan, "docs")["task"]["last_output"]
    git(main, "config", "powerplan.check", CHECK)
    bo.land(message=None)
    assert "The check failed (exit 1)" in (main / "PLAN.md").read_text()
    stored = [each for each in (main / ".git" / "powerplan").glob("*/*") if each.is_file()]
    assert not any(b"TOKEN-123" in each.read_bytes() for each in (main / "PLAN.md", *stored))


def test_a_conflict_is_resolved_by_editing_the_files_alone(main):
    ada, bo = Worker(main, "ada"), Worker(main, "bo")
    ada.do("api", shared="ada")
    bo.do("docs", shared="bo")
    ada.land()
    for _ in range(2):
        with pytest.raises(powerplan.MergeConflict) as failure:
            bo.land()
        assert failure.value.details["files"] == ["shared"]
        assert (state(main, "docs"), len(first_parents(main))) == ("claimed", 1)
    (bo.folder / "shared").write_text("both\n")
    bo.land(message=None)
    assert (main / "shared").read_text() == "both\n"
    assert state(main, "api") == state(main, "docs") == "done"


def test_uncommitted_work_needs_a_message_and_secrets_stay_behind(main):
    ada = Worker(main, "ada")
    ada.do("api", **{"credentials.py": "code", ".env": "KEY=1", "id_rsa": "key", ".env.example": "KEY="})
    git(ada.folder, "add", "id_rsa")
    with pytest.raises(powerplan.Uncommitted, match=r"credentials\.py"):
        ada.land(message=None)
    assert sorted(ada.land()["left_out"]) == [".env", "id_rsa"]
    assert git(main, "ls-files").split() == [".env.example", "PLAN.md", "credentials.py"]
    assert (ada.folder / ".env").exists()


def test_a_hook_that_adds_everything_brings_no_secret_along(main):
    hook(main, "pre-commit", "git add --all")
    ada = Worker(main, "ada")
    ada.do("api", **{"api": "code", ".env": "KEY=1"})
    ada.land()
    assert ".env" not in git(main, "log", "--name-only", "main")


def test_hooks_and_signing_apply_to_every_commit(main, tmp_path):
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    for key, value in (
        ("gpg.format", "ssh"),
        ("user.signingKey", tmp_path / "key"),
        ("commit.gpgSign", "true"),
    ):
        git(main, "config", key, value)
    hook(main, "pre-commit", "test -z \"$(git diff --cached --name-only -- '*.bad')\"")
    hook(main, "commit-msg", 'grep -q "^Merge \\|JIRA" "$1" && echo "Seen-by: hook" >> "$1"')
    ada = Worker(main, "ada")
    ada.do("api", **{"x.bad": "no"})
    with pytest.raises(powerplan.GitProblem):
        ada.land(message="JIRA-1 work")
    (ada.folder / "x.bad").rename(ada.folder / "x.good")
    ada.land(message="JIRA-1 work")
    for commit in git(main, "rev-list", "main^..main").split():
        text = git(main, "cat-file", "commit", commit)
        assert "gpgsig" in text
        assert "Seen-by: hook" in text


def test_the_trunks_checkout_keeps_all_that_is_not_committed(main):
    ada, lead = Worker(main, "ada"), powerplan.PlanFile(main, "lead")
    ada.do("api", api="new", taken="ada's")
    powerplan.add_task(lead, "v0.1.0", "Staged")
    git(main, "add", "PLAN.md")
    powerplan.add_task(lead, "v0.1.0", "Typed")
    (main / "taken").write_text("mine\n")
    before = (text_of(lead), git(main, "diff", "--cached"))
    with pytest.raises(powerplan.TrunkBlocked, match="taken"):
        ada.land()
    assert (text_of(lead), git(main, "diff", "--cached")) == before
    assert state(main, "api") == "claimed"
    (main / "taken").rename(main / "mine")
    ada.land()
    assert all(each in text_of(lead) for each in ("[x] Api", "Staged", "Typed"))
    assert "+- [ ] Staged" in git(main, "diff", "--cached")
    assert "Typed" not in git(main, "diff", "--cached")
    assert "warning" not in powerplan.next_task(lead)


def test_a_trunk_that_is_checked_out_nowhere_moves_too_and_no_check_is_said(main):
    git(main, "config", "--unset", "powerplan.check")
    git(main, "switch", "-qc", "other")
    ada = Worker(main, "ada")
    ada.do("api")
    assert "nothing was checked" in ada.land()["message"]
    assert "[x] Api" in git(main, "show", "main:PLAN.md")
    assert not (main / "api").exists()


def test_a_completed_task_can_land_later_and_a_revert_offers_it_again(main):
    ada, bo = Worker(main, "ada"), Worker(main, "bo")
    ada.do("api")
    powerplan.complete_task(ada.plan, "api")
    assert "Finished but not merged: 1" in powerplan.show_plan(powerplan.PlanFile(main))
    ada.land()
    bo.do("docs")
    bo.land()
    git(main, "revert", "--no-edit", "-m", "1", "HEAD")
    assert ids(powerplan.next_task(powerplan.PlanFile(main))["ready"]) == ["docs", "ship"]


def test_a_tick_by_hand_does_not_outlast_a_failed_check(main):
    ada = Worker(main, "ada")
    ada.do("api", broken="")
    ada.plan.path.write_text(text_of(ada.plan).replace("[ ] Api", "[X] Api"))
    with pytest.raises(powerplan.CheckFailed):
        ada.land()
    assert state(main, "api") == state(ada.folder, "api") == "claimed"
    (ada.folder / "broken").unlink()
    ada.land()
    assert (state(main, "api"), state(main, "ship")) == ("done", "ready")


def test_claims_need_no_git_on_the_path(main, monkeypatch):
    ada = Worker(main, "ada")
    git(main, "commit", "-q", "--allow-empty", "-m", "More")
    monkeypatch.setenv("PATH", str(main))
    ada.do("api")
    powerplan.complete_task(ada.plan, "api")
    assert ids(powerplan.next_task(powerplan.PlanFile(main))["ready"]) == ["docs"]


def test_what_cannot_land_is_refused(main):
    ada, lead = Worker(main, "ada"), powerplan.PlanFile(main, "lead")
    with pytest.raises(powerplan.NotFound, match="no claim"):
        ada.land()
    powerplan.claim_task(lead, "docs")
    with pytest.raises(powerplan.GitProblem, match="the trunk"):
        powerplan.land_task(lead)
    with pytest.raises(powerplan.Claimed):
        ada.land(task="docs")
    with pytest.raises(powerplan.NotReady, match="needs api"):
        ada.land(task="ship")
    assert first_parents(main) == []


@pytest.mark.parametrize("way", ["cancelled", "timed out"])
def test_a_slow_check_reports_progress_and_is_ended(main, way):
    git(main, "config", "powerplan.check", python_command("import time; time.sleep(60)"))
    git(main, "config", "powerplan.checkTimeout", "0.3" if way == "timed out" else "60")
    ada, cancelled = Worker(main, "ada"), threading.Event()
    ada.do("api")
    call = Call(cancelled, lambda *_: way == "cancelled" and cancelled.set())
    with pytest.raises(powerplan.PlanworkError, match=way):
        ada.land(call=call)
    assert (state(main, "api"), first_parents(main)) == ("claimed", [])
    assert "[ ] Api" in text_of(ada.plan)


@on_posix
def test_a_kill_at_any_git_command_leaves_all_consistent(tmp_path):
    """The landing is killed as its nth git command ends, for every n."""
    shim = tmp_path / "bin" / "git"
    shim.parent.mkdir()
    real = subprocess.check_output(["sh", "-c", "command -v git"], text=True).strip()
    shim.write_text(
        f'#!/bin/sh\nKILL=$AT; unset AT; "{real}" "$@"; status=$?\n'
        '[ -n "$KILL" ] && echo >> "$COUNT" && [ $(wc -l < "$COUNT") -eq "$KILL" ] && kill -9 $PPID\n'
        "exit $status\n"
    )
    shim.chmod(0o755)
    for nth in range(1, 100):
        main = project(tmp_path / str(nth) / "main", PLAN, check="true")
        ada, bo = Worker(main, "ada"), Worker(main, "bo")
        ada.do("api")
        powerplan.add_note(ada.plan, "api", "mine")
        bo.do("docs")
        bo.land()
        powerplan.add_task(powerplan.PlanFile(main), "v0.1.0", "Typed [id: typed]")
        env = {
            "PATH": f"{shim.parent}:{os.environ['PATH']}",
            "AT": str(nth),
            "COUNT": str(main.parent / "count"),
        }
        command = (script("powerplan"), "land-task", "--agent", "ada", "--message", "work")
        status = run(*command, cwd=ada.folder, env=env, check=False).returncode
        has_landed = len(first_parents(main)) == 2
        powerplan.claim_task(powerplan.PlanFile(main, "cy"), "typed")
        assert state(main, "api") == ("done" if has_landed else "claimed"), nth
        assert state(main, "ship") == ("ready" if has_landed else "waiting"), nth
        ada.land(task="api")
        assert len(first_parents(main)) == 2
        assert [state(main, each) for each in ("api", "docs", "typed")] == ["done", "done", "claimed"]
        assert git(main, "status", "--porcelain") == " M PLAN.md\n"
        assert git(ada.folder, "status", "--porcelain") == ""
        if status != -signal.SIGKILL:
            break
    assert (status, nth > 10) == (0, True)


def test_only_a_clone_that_asks_for_it_pushes_and_never_by_force(main, tmp_path):
    remote, other = tmp_path / "remote.git", tmp_path / "far" / "clone"
    git(tmp_path, "clone", "-q", "--bare", main, remote)
    git(main, "remote", "add", "origin", remote)
    powerplan.share(powerplan.PlanFile(main))
    git(main, "commit", "-qam", "share")
    git(main, "push", "-q", "origin", "main")
    git(tmp_path, "clone", "-q", "-c", "user.name=bo", "-c", "user.email=bo@example.invalid", remote, other)
    powerplan.share(powerplan.PlanFile(other))
    ada, bo = Worker(main, "ada"), Worker(other, "bo")
    ada.do("api")
    bo.do("docs")
    assert "pushed" not in ada.land()
    assert first_parents(remote) == ["share"]
    for clone in (main, other):
        git(clone, "config", "powerplan.push", "true")
    assert bo.land()["pushed"]
    ada.do("ship")
    ada.land()
    assert git(remote, "show", "main:PLAN.md").count("[x]") == 3
    assert git(remote, "rev-parse", "main") == git(main, "rev-parse", "main")


def test_a_claim_waits_for_a_landing_and_finds_its_work(main):
    ada, bo = Worker(main, "ada"), Worker(main, "bo")
    ada.do("api")
    bo.do("docs")
    bo.land()
    waiting = threading.Event()
    with ThreadPoolExecutor() as pool:
        call = Call(threading.Event(), lambda *_: None, waiting.set)
        claim = pool.submit(powerplan.claim_task, bo.plan, wait=60, update=True, call=call)
        assert waiting.wait(30)
        ada.land()
        assert claim.result()["task"]["id"] == "ship"
    assert (bo.folder / "api").exists()


def test_a_wait_ends_when_nothing_can_become_ready_and_dirty_work_is_left_alone(main):
    ada, bo = Worker(main, "ada"), Worker(main, "bo")
    ada.do("docs")
    ada.land()
    powerplan.release_task(ada.plan, "api", failed=True)
    (bo.folder / "draft").write_text("mine\n")
    call = Call(threading.Event(), lambda *_: None, lambda: pytest.fail("It began to wait."))
    reply = powerplan.claim_task(bo.plan, wait=600, update=True, call=call)
    assert reply["task"] is None
    assert "uncommitted work (draft)" in reply["warning"]
    assert not (bo.folder / "docs").exists()


def test_a_server_answers_during_a_check_and_lands_where_the_agent_claimed(main, tmp_path):
    gate = tmp_path / "gate"
    waits = f"import os, time; [time.sleep(0.02) for _ in iter(lambda: os.path.exists({str(gate)!r}), True)]"
    git(main, "config", "powerplan.check", python_command(waits))
    ada = Worker(main, "ada")
    ada.do("api")
    with StdioClient(script("powerplan"), cwd=main) as client:
        landing = client.send("tools/call", name="land_task", arguments={"agent": "ada", "message": "work"})
        client.call("add_task", version="v0.1.0", text="Meanwhile", agent="lead")
        gate.touch()
        assert not client.receive(landing).get("isError")
    assert all(each in (main / "PLAN.md").read_text() for each in ("[x] Api", "Meanwhile"))


def test_a_landing_says_that_the_trunk_has_deleted_the_plan(main):
    ada = Worker(main, "ada")
    ada.do("api")
    git(main, "rm", "-q", "PLAN.md")
    git(main, "commit", "-qm", "Give it up")
    with pytest.raises(powerplan.NotFound, match="deleted or moved on main"):
        ada.land()
    assert git(main, "show", "ada:api") == "api\n"


def test_damaged_notes_of_a_landing_are_named_and_the_work_is_kept(main):
    ada = Worker(main, "ada")
    ada.do("api")
    notes = Path(ada.plan.state().file("landing.json"))
    notes.write_bytes(b'["main", "0a1b')
    with pytest.raises(powerplan.UnusableState, match=notes.name):
        ada.land()
    notes.unlink()
    assert ada.land()["task"]["done"]
