"""Runs and landings under git as people configure it, with an old git and with the newest."""

import codecs
import os
import stat

import pytest

from harness.programs import git, run, script
from harness.running import (
    GITS,
    commit_all,
    on_trunk,
    repository,
    run_plan,
    unsigned,
    use_fetched,
    write_files,
)

PLAN = "## Phase 1: Work\n- [ ] T001 [P] Make one part\n- [ ] T002 [P] Make another\n"
DONE = PLAN.replace("[ ]", "[x]")
AGENT = "echo done > $POWERPLAN_TASK.txt"
# Both start from the same commit, so one of them conflicts.
CONFLICTING_AGENT = """
case $POWERPLAN_ROLE in
work) echo $POWERPLAN_TASK >> code.txt; touch "$HOME/$POWERPLAN_TASK"
    until [ -e "$HOME/T001" ] && [ -e "$HOME/T002" ]; do sleep 0.1; done ;;
repair) grep -q '^<<<<<<<' code.txt; grep -v '^[<=>|]' code.txt > mended; mv mended code.txt ;;
esac
"""

only_the_newest = pytest.mark.parametrize("git_version", ["newest"], indirect=True)
"""The old git lacks the feature."""


@pytest.fixture(params=GITS, autouse=True)
def git_version(request, monkeypatch):
    use_fetched(monkeypatch, GITS[request.param])
    assert GITS[request.param].removeprefix("git-") in run("git", "--version").stdout


def shop_in(folder, settings=None, files=None, init=()):
    shop = repository(folder / "shop", *init)
    for name, value in {"powerplan.check": "true", **(settings or {})}.items():
        git(shop, "config", name, value)
    return commit_all(write_files(shop, {"PLAN.md": PLAN, "code.txt": "start\n", **(files or {})}))


def worker_in(shop):
    """A worktree whose agent holds T001."""
    tree = shop.with_name("ada")
    git(shop, "worktree", "add", "-q", "-b", "ada", tree)
    run(script("powerplan"), "claim-task", "T001", "--agent", "ada", cwd=tree)
    return tree


def land(tree, check=True):
    return run(script("powerplan"), "land-task", "--agent", "ada", "--message", "Work", cwd=tree, check=check)


TASTES = {
    "color.ui": "always",
    "core.autocrlf": "true",
    "core.quotePath": "false",
    "core.untrackedCache": "true",
    "diff.external": "false",
    "diff.noprefix": "true",
    "diff.renames": "copies",
    "log.showSignature": "true",
    "merge.autoStash": "true",
    "merge.conflictStyle": "diff3",
    "merge.ff": "only",
    "pull.rebase": "true",
    "rerere.enabled": "true",
    "status.showUntrackedFiles": "no",
}


@pytest.mark.parametrize(
    ("settings", "init"), [(TASTES, ()), ({}, ["--object-format=sha256"])], ids=["tastes", "sha256"]
)
def test_a_conflict_is_repaired_and_lands(tmp_path, settings, init):
    shop = shop_in(tmp_path, settings, init=init)
    run_plan(shop, CONFLICTING_AGENT, "--agents", 2)
    assert unsigned(on_trunk(shop, "PLAN.md")) == DONE
    assert sorted(on_trunk(shop, "code.txt").split()) == ["T001", "T002", "start"]
    assert git(shop, "status", "--porcelain", "-uall") == ""


@only_the_newest
def test_a_conflict_is_repaired_with_reftable(tmp_path):
    shop = shop_in(tmp_path, init=["--ref-format=reftable"])
    run_plan(shop, CONFLICTING_AGENT, "--agents", 2)
    assert sorted(on_trunk(shop, "code.txt").split()) == ["T001", "T002", "start"]


@pytest.mark.parametrize(
    ("git_version", "init"), [("oldest", ()), ("newest", ["--ref-format=reftable"])], indirect=["git_version"]
)
def test_half_of_a_cherry_pick_does_not_land(tmp_path, init):
    shop = shop_in(tmp_path, init=init)
    git(shop, "switch", "-qc", "side")
    commit_all(write_files(shop, {"code.txt": "theirs\n", "half.txt": "half\n"}))
    git(shop, "switch", "-q", "main")
    tree = commit_all(write_files(worker_in(shop), {"code.txt": "ours\n"}))
    git(tree, "cherry-pick", "side", check=False)
    write_files(tree, {"code.txt": "ours\n"})
    refused = land(tree, check=False)
    assert "cherry-pick" in refused.stderr
    assert on_trunk(shop, "half.txt") is None


@only_the_newest
def test_a_hook_in_gits_config_applies(tmp_path):
    hook = {"hook.lint.event": "pre-commit", "hook.lint.command": "test ! -e T001.txt"}
    shop = shop_in(tmp_path, hook)
    run_plan(shop, AGENT, "--attempts", 1, check=False)
    assert on_trunk(shop, "T001.txt") is None
    assert on_trunk(shop, "T002.txt") == "done\n"


def test_a_hook_for_messages_applies(tmp_path):
    shop = shop_in(tmp_path)
    write_files(shop, {".git/hooks/commit-msg": '#!/bin/sh\nprintf "\\nReviewed: no\\n" >> "$1"\n'})
    (shop / ".git/hooks/commit-msg").chmod(0o755)
    run_plan(shop, AGENT)
    assert "Reviewed: no" in git(shop, "log", "--no-merges", "--", "T001.txt")


def test_verified_merges_fail_no_task(tmp_path):
    shop = shop_in(tmp_path, {"merge.verifySignatures": "true"})
    land(write_files(worker_in(shop), {"T001.txt": "done\n"}))
    run_plan(shop, AGENT)
    assert unsigned(on_trunk(shop, "PLAN.md")) == DONE


@only_the_newest
def test_every_commit_that_lands_is_signed(tmp_path):
    key = tmp_path / "key"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    (tmp_path / "signers").write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    signing = {
        "gpg.format": "ssh",
        "user.signingKey": key,
        "gpg.ssh.allowedSignersFile": tmp_path / "signers",
    }
    shop = shop_in(tmp_path, {**signing, "commit.gpgSign": "true", "merge.verifySignatures": "true"})
    land(write_files(worker_in(shop), {"T001.txt": "done\n"}))
    run_plan(shop, AGENT)
    assert set(git(shop, "log", "--format=%G?", "main").split()) == {"G"}


@only_the_newest
def test_a_repository_of_another_owner_is_named_as_that(tmp_path, monkeypatch):
    shop = shop_in(tmp_path)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in run_plan(shop, AGENT, check=False).stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows has no groups in its modes")
def test_a_shared_repository_stays_open_to_its_group(tmp_path):
    shop = shop_in(tmp_path, init=["--shared=group"])
    before = os.umask(0o022)
    try:
        run_plan(shop, AGENT)
    finally:
        os.umask(before)
    state = shop / ".git" / "powerplan"
    closed = [path for path in (state, *state.rglob("*")) if not path.stat().st_mode & stat.S_IWGRP]
    # Logs may hold secrets, and each run makes its own.
    assert [path.name for path in closed if path.suffix != ".log" and path.name != "run.jsonl"] == []


def test_a_filter_on_the_plan_leaves_the_persons_file_readable(tmp_path):
    rot13 = "tr a-zA-Z n-za-mN-ZA-M"
    filters = {"filter.rot.clean": rot13, "filter.rot.smudge": rot13}
    shop = shop_in(tmp_path, filters, {".gitattributes": "PLAN.md filter=rot\n"})
    thought = "\nA thought that is not committed.\n"
    write_files(shop, {"PLAN.md": PLAN + thought})
    land(write_files(worker_in(shop), {"T001.txt": "done\n"}))
    run_plan(shop, AGENT)
    assert unsigned((shop / "PLAN.md").read_text()) == DONE + thought
    assert unsigned(codecs.decode(on_trunk(shop, "PLAN.md"), "rot13")) == DONE


def test_an_encrypting_filter_gives_agents_plain_text_and_the_trunk_none(tmp_path):
    """As git-crypt's does, this filter looks for its key in the git folder of the worktree that it is in."""
    cipher = 'tr a-z "$(cat "$(git rev-parse --git-dir)/git-crypt/keys/default")"'
    filters = {"filter.crypt.clean": cipher, "filter.crypt.smudge": cipher, "filter.crypt.required": "true"}
    shop = shop_in(tmp_path, {"powerplan.check": "grep -q plain vault/first", **filters})
    write_files(shop, {".git/git-crypt/keys/default": "n-za-m"})
    attributes = "vault/** filter=crypt\n"
    commit_all(write_files(shop, {".gitattributes": attributes, "vault/first": "plain\n"}))
    run_plan(shop, "cp vault/first vault/$POWERPLAN_TASK")
    assert (shop / "vault/T002").read_text() == "plain\n"
    assert git(shop, "grep", "-l", "plain", "main", check=False) == ""


def test_no_setting_of_the_run_reaches_a_repository_that_its_programs_make(tmp_path):
    probe = 'git init -q "$HOME/other" && git -C "$HOME/other" config --list --show-scope >> "$HOME/seen"'
    shop = shop_in(tmp_path, {"powerplan.check": probe, "powerplan.setup": probe})
    run_plan(shop, f"{probe}; {AGENT}")
    seen = run("sh", "-c", 'cat "$HOME/seen"').stdout
    assert {line.split()[0] for line in seen.splitlines()} == {"local"}
