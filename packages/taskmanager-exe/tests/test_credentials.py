"""The credentials are made up, and put together as the tests run so that no scanner takes them for real."""

import pytest

import taskman
from harness.agent_files import append, at_origin, cli, read, sync_all, write
from harness.programs import git
from taskman.syncing.credentials import credentials_in

RANDOM = "Ab3dE9gH2" * 12
TOKEN = "ghp_" + RANDOM[:36]


def published(store):
    return git(store.project / ".agent-files.git", "log", "--patch", "--text", "--all").replace("\0", "")


@pytest.mark.parametrize(
    "credential",
    [
        TOKEN,
        "github_pat_" + RANDOM[:82],
        "glpat-" + RANDOM[:20],
        "AKIA" + RANDOM[:16].upper(),
        "aws_secret_access_key = " + RANDOM[:40],
        "sk-ant-api03-" + RANDOM[:90],
        "sk_live_" + RANDOM[:24],
        "xoxb-123456789012-" + RANDOM[:24],
        "AIza" + RANDOM[:35],
        "npm_" + RANDOM[:36],
        f"eyJ{RANDOM[:20]}.eyJ{RANDOM[:20]}.{RANDOM[:43]}",
        f"-----BEGIN OPENSSH PRIVATE KEY-----\n{RANDOM[:64]}\n{RANDOM[:64]}",
        f"postgres://app:{RANDOM[:12]}@db.internal/app",
    ],
)
def test_what_is_recognised(credential):
    assert credentials_in(f"- CI uses `{credential}` for now".encode())


@pytest.mark.parametrize(
    "harmless",
    [
        "GitHub's tokens begin with ghp_",
        "task-proj-" + RANDOM[:40],
        "postgres://app:password@db/app and postgres://app:dev12345@localhost/app",
        "it begins with -----BEGIN RSA PRIVATE KEY----- as usual",
        "commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    ],
)
def test_what_is_not(harmless):
    assert not credentials_in(harmless.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_credential_is_not_pushed_nor_its_checkpoints(store, encoding):
    write(store, f"- CI uses {TOKEN}\n".encode(encoding), "ci.md")
    taskman.describe(store, "first")
    refusal = cli(store.root, "sync", "second", check=False).stderr
    assert "credential in ci.md (ghp_Ab3d…)" in refusal
    write(store, "- CI uses a token from the vault\n", "ci.md")
    sync_all(store)
    assert "the vault" in at_origin(store, "ci.md")
    assert "ghp_" not in published(store)
    assert "first" in published(store)


def test_a_credential_in_a_reason(store):
    append(store, "- news")
    taskman.sync(store, f"tried {TOKEN}")
    assert "tried [credential withheld]" in published(store)


def test_one_that_is_meant_is_asked_about_once(pair):
    ada, bob = pair
    append(ada, f"- [ ] revoke {TOKEN}")
    with pytest.raises(taskman.CredentialFound):
        taskman.sync(ada, "share", stale="meant")
    taskman.sync(ada, "share", secret="meant")
    sync_all(bob)
    write(bob, read(bob).replace("[ ]", "[x]"))
    sync_all(bob)
    assert f"[x] revoke {TOKEN}" in at_origin(bob)


def test_where_nobody_can_answer_the_rest_is_pushed(store):
    append(store, f"- CI uses {TOKEN} for now\n- a lesson")
    synced = taskman.sync(store, "done", keep_both=True)
    assert synced.clashes == ["STATUS.md"]
    assert "ghp_" not in str(synced)
    assert at_origin(store).endswith("- CI uses [credential withheld] for now\n- a lesson\n")
    assert "ghp_" not in published(store)
