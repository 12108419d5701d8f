import json
import os
import re
import sys

import pytest

import taskman
from harness.agent_files import append, cli, only_git_and, share, write
from harness.programs import git, git_project, run, script

posix_only = pytest.mark.skipif(os.name == "nt", reason="the stand-in for jj is a shell script")


def transcript(folder, *arguments, **settings):
    result = cli(folder, *arguments, check=False, **settings)
    text = re.sub(r"\d{4}-\S+Z", "TIME", re.sub(r"\b[k-z]{12}\b", "REV", result.stdout + result.stderr))
    return result.returncode, text


def test_the_main_job(tmp_path):
    project = git_project(tmp_path / "shop")
    cli(project, "init")
    (project / ".agent-files/STATUS.md").write_text("Redis is ready\n")
    assert transcript(project, "sync", "-first 'try'", "--agent", "ada") == (
        0,
        "described REV: -first 'try'\npulled: nothing new\npushed: yes\n",
    )
    cli(project, "wt", "login", "--new")
    hit = "REV TIME ada: -first 'try' [STATUS.md]\n  +Redis is ready\n"
    inside = project / "worktrees/login/.agent-files/tasks"
    for arguments in (["redis"], ["redis", "STATUS.md", "5"], ["--limit=5", "redis", "--file", "STATUS.md"]):
        assert transcript(inside, "history-search", *arguments) == (0, hit)
    assert transcript(inside, "history-batch", "STATUS.md", "@-") == (0, "=== REV ===\nRedis is ready\n")


def test_every_command_has_json(store):
    append(store, "- news")
    commands = (
        "init; snapshot; recall news; describe -- --json-like; sync why; resume; history-search news; "
        "wt x; wt-list; "
        "wt-rm x; wt-prune; history-diffs STATUS.md @-; history-batch STATUS.md @- @; restore STATUS.md @--"
    )
    replies = {
        words[0]: json.loads(cli(store.project, "--json", *words).stdout)
        for words in map(str.split, commands.split(";"))
    }
    assert all(reply["success"] for reply in replies.values())
    assert replies["describe"]["reason"] == "--json-like"
    assert replies["history-search"]["hits"][0]["revision"]["rev"] == replies["describe"]["rev"]


def test_shared_options_may_come_first(store, tmp_path):
    assert json.loads(cli(tmp_path, "--json", "--path", store.project, "snapshot").stdout)["success"]


def test_exit_statuses(tmp_path):
    assert [transcript(tmp_path, *words)[0] for words in ([], ["sync"], ["sync", "a", "--typo"])] == [1, 2, 2]
    status, text = transcript(tmp_path, "sync", "why")
    assert (status, "taskman init" in text, list(tmp_path.iterdir())) == (1, True, [])
    assert run(script("taskmanager-exe"), "--version").stdout.startswith(f"taskman {taskman.__version__}")


@pytest.mark.parametrize(
    "words", [["sync", "--dry-run"], ["wt", "--list"], ["resume", "-x"], ["wt-rm", "-F"]]
)
def test_an_unknown_flag_is_a_usage_error(store, words):
    append(store, "- news")
    head = store.head()
    assert transcript(store.project, *words)[0] == 2
    assert (store.head(), (store.project / "worktrees").exists()) == (head, False)


def test_words_and_flags(store):
    append(store, "- news")
    assert "REV: -handle errors" in transcript(store.project, "describe", "-handle errors")[1]
    assert "+- news" in cli(store.project, "history_diffs", "STATUS.md", "--agent", "ada").stdout
    cli(store.project, "wt", "x")
    (store.project / "worktrees/x/code.py").touch()
    assert cli(store.project, "wt-rm", "-f", "x").stdout.startswith("removed")


def test_a_conflict_fails_and_names_the_files(pair):
    write(pair[1], "theirs\n")
    share(pair[:1], "ours\n")
    result = cli(pair[1].root, "sync", "why", "--json", check=False)
    assert (result.returncode, json.loads(result.stdout)["files"]) == (1, ["STATUS.md"])


def test_a_worktree_without_a_clone_is_told_whose_store_it_uses(store):
    git(store.project, "worktree", "add", "-q", "inner")
    assert "outside it. `taskman wt`" in cli(store.project / "inner", "snapshot").stderr


def test_text_survives_a_locale_that_is_not_utf8(store):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    write(store, "計画 🙂\n", "計画.md")
    assert "理由 🙂" in cli(store.root, "sync", "理由 🙂", env=ascii_only).stdout
    found = cli(store.root, "history-search", "計画", "計画.md", env=ascii_only).stdout
    assert "理由 🙂 [計画.md]\n  +計画 🙂" in found


def test_the_users_settings_and_git_variables_do_not_count(tmp_path, home):
    host, project = git_project(tmp_path / "host"), git_project(tmp_path / "project")
    files = {
        ".config/git/ignore": "*.md\ntasks/\n",
        ".config/git/attributes": "* text eol=crlf\n",
        ".gitconfig": "[commit]\ngpgSign=true\n[core]\nautocrlf=true\n[diff]\nnoprefix=true\nexternal=false\n"
        "[color]\nui=always\n[protocol]\nallow=never\n[init]\ndefaultBranch=trunk\n",
        ".config/jj/config.toml": 'ui.color="always"\nsnapshot.auto-track="none()"\ngit.colocate=false\n'
        'signing={behavior="own",backend="ssh",key="none"}\n[template-aliases]\ncommit_id=\'"x"\'\n',
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    env = {"GIT_DIR": f"{host}/.git", "GIT_INDEX_FILE": f"{host}/.git/index", "GIT_WORK_TREE": str(host)}

    def host_files():
        return {path: path.read_bytes() for path in host.rglob("*") if path.is_file()}

    before = host_files()
    cli(project, "init", env=env)
    (project / ".agent-files/tasks/TASK_a.md").write_bytes(b"news\n")
    cli(project, "sync", "why", env=env)
    cli(project, "wt", "w", env=env)
    assert (project / "worktrees/w/.agent-files/tasks/TASK_a.md").read_bytes() == b"news\n"
    assert "\n+news" in cli(project, "history-diffs", "tasks", "@-", env=env).stdout
    assert host_files() == before


@posix_only
@pytest.mark.parametrize("jj_script", [None, "echo jj 0.20.0"])
def test_without_a_usable_jj_only_revsets_ask_for_it(tmp_path, jj_script):
    env, project = only_git_and(tmp_path, jj_script), git_project(tmp_path / "project")
    cli(project, "init", env=env)
    append(taskman.Store(project / ".agent-files"), "- news")
    rev = cli(project, "sync", "why", env=env).stdout.split()[1].rstrip(":")
    for start in (rev, rev[:8], f"{rev}-", "@-", "@--", "root()"):
        assert "+- news" in cli(project, "history-diffs", "STATUS.md", start, env=env).stdout
    assert "no changes" in cli(project, "history-diffs", "STATUS.md", "@", env=env).stdout
    cli(project, "doctor", env=env)
    status, text = transcript(project, "history-diffs", "STATUS.md", "all()", env=env)
    assert (status, len(text.splitlines()), "brew install jj" in text) == (1, 2, True)


def test_doctor(store):
    healthy = cli(store.project, "doctor").stdout
    assert all(f"ok   {name}" in healthy for name in ("jj", "git", "store", "origin"))
    (store.project / ".agent-files.git").rename(store.project / "gone")
    status, text = transcript(store.project, "doctor")
    assert (status, "taskman init" in text) == (1, True)


def test_short_commands_import_nothing_slow(store):
    imported = run(sys.executable, "-X", "importtime", "-m", "taskman", "sync", "x", cwd=store.root).stderr
    assert "taskman.store.journal" in imported
    assert not re.search(r"\| +(pydantic|mcp|dataclasses|asyncio|inspect)\n", imported)


def test_a_long_reason_leaves_room_for_the_outcome(store):
    (store.root / "STATUS.md").write_text("news\n")
    assert transcript(store.root, "sync", "r" * 30_000) == (
        0,
        f"described REV: {'r' * 200}…\npulled: nothing new\npushed: yes\n",
    )


def test_a_reason_and_a_query_need_no_quotes(store):
    append(store, "- cookies failed")
    assert "described REV: start on login\n" in transcript(store.root, "sync", "start", "on", "login")[1]
    assert "cookies failed" in cli(store.root, "recall", "failing", "--agent", "ada", "cookie").stdout
