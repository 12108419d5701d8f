"""taskman's server over real stdio."""

import json
import os
import re
import shutil
import socket
import sys

import pytest

import taskman
from harness.agent_files import append, clones, read, share, write
from harness.programs import ROOT, git, git_project
from harness.stdio import StdioClient


def server(cwd, *flags, **settings):
    return StdioClient(sys.executable, "-m", "taskman", "stdio", *flags, cwd=cwd, **settings)


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """A server that was started outside any project."""
    with server(tmp_path_factory.mktemp("elsewhere")) as client:
        yield client


@pytest.fixture
def pair(tmp_path):
    return clones(tmp_path / "project", 2)


def test_the_tool_list_is_small_and_documented(elsewhere):
    listing = elsewhere.request("tools/list")
    assert len(json.dumps(listing, separators=(",", ":")).encode()) <= 6000
    assert len(elsewhere.greeting["instructions"].encode()) < 1000
    reference = (ROOT / "docs/taskman.md").read_text(encoding="utf-8").partition("## Reference")[2]
    rows = re.findall(r"(?m)^\| `(\w+)\((.*?)\)` \|", reference)
    documented = {name: set(re.findall(r"\w+", arguments)) for name, arguments in rows}
    everywhere = {"agent", "path", "offset", "start_rev", "end_rev"}
    schemas = {tool["name"]: tool["inputSchema"]["properties"] for tool in listing["tools"]}
    assert documented == {name: set(properties) - everywhere for name, properties in schemas.items()}
    assert all({"agent", "path"} <= properties.keys() for properties in schemas.values())
    assert all("type" in each for properties in schemas.values() for each in properties.values())


def test_every_tool(elsewhere, tmp_path):
    project = git_project(tmp_path)

    def call(tool, path=project, **arguments):
        return elsewhere.call(tool, path=str(path), **arguments).text

    call("init")
    main, worktree = taskman.Store(project / ".agent-files"), project / "worktrees/w"
    write(main, "Redis 🙂\n")
    assert call("describe", reason="[1]", agent="ada").endswith(f": [1]\nin {main.root}")
    assert "pushed: yes" in call("sync", reason="null")
    assert "+- a lesson" in call("remember", text="a lesson", agent="ada")
    assert "a lesson" in call("recall", query="lessons", limit=1, agent="ada")
    call("wt", name="w")
    clone = taskman.Store(worktree / ".agent-files")
    assert "Redis 🙂" in call("resume", worktree)
    rev = call("history_search", worktree, pattern="redis", limit="1").split()[0]
    write(clone, "only here\n")
    assert call("snapshot", worktree).endswith(f"in {clone.root}")
    for tool in ("history_diffs", "history_batch"):
        text = call(tool, worktree, file="STATUS.md", start=rev, end="@")
        assert text == call(tool, worktree, file="STATUS.md", start_rev=rev, end_rev="@")
        assert "only here" in text
    assert read(main) == "Redis 🙂\n"
    call("restore", worktree, file="STATUS.md", rev=rev)
    assert "w: " in call("wt_list")
    assert "nothing was unsynced" in call("wt_rm", name="w")
    assert call("wt_prune") == "pruned: nothing"


def test_refusals_carry_the_next_move(elsewhere, pair):
    lost = elsewhere.attempt("sync", reason="why")
    assert lost.refused
    assert "TASKMAN_PROJECT" in lost.data["hint"]
    write(pair[1], "theirs\n")
    share(pair[:1], "ours\n")
    conflict = elsewhere.attempt("sync", reason="why", path=str(pair[1].root))
    assert (conflict.refused, conflict.data["files"]) == (True, ["STATUS.md"])


@pytest.mark.parametrize(
    ("tool", "wrong", "right"),
    [
        ("recall", "text", "query"),
        ("history_search", "query", "pattern"),
        ("remember", "note", "text"),
        ("sync", "message", "reason"),
    ],
)
def test_a_refusal_for_a_wrong_name_gives_the_right_one(elsewhere, tool, wrong, right):
    assert f"Did you mean '{right}'?" in elsewhere.attempt(tool, **{wrong: "words"}).data["hint"]


@pytest.mark.parametrize("way", ["--path", "TASKMAN_PROJECT", "CLAUDE_PROJECT_DIR"])
def test_ways_to_name_the_project(tmp_path, home, way):
    project = str(git_project(tmp_path))
    with server(home, way, project) if way == "--path" else server(home, env={way: project}) as client:
        client.call("init")
        assert client.call("snapshot").text.endswith(str(tmp_path / ".agent-files"))
    assert not (home / ".agent-files").exists()


def test_calls_follow_the_client_into_a_worktree(pair):
    with server(pair[0].project, roots=[pair[1].root.parent]) as client:
        assert client.call("snapshot").text.endswith(f"in {pair[1].root}")


def test_hints(elsewhere):
    hints = {tool["name"]: tool["annotations"] for tool in elsewhere.tools()}
    assert not any(each["openWorldHint"] for each in hints.values())
    assert [name for name, each in hints.items() if each.get("destructiveHint")] == ["wt_rm"]


def test_init_never_lands_in_the_home_folder_by_accident(home):
    with server(home) as client:
        assert client.attempt("init").refused


def test_long_replies_come_in_pages(elsewhere, pair):
    store = pair[0]
    for number in range(5):
        append(store, "\n".join(f"entry {number}.{line} of a long log" for line in range(200)))
        taskman.describe(store, "more")
    arguments = {"file": "STATUS.md", "path": str(store.root)}
    pages = [elsewhere.call("history_diffs", **arguments).text]
    while offset := re.search(r"offset=(\d+)", pages[-1]):
        pages.append(elsewhere.call("history_diffs", **arguments, offset=int(offset[1])).text)
    assert max(len(page.encode()) for page in pages) < 10_000
    assert "".join(pages).count("\n+entry") == 1000


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for jj is a shell script")
def test_a_jj_that_reads_stdin_cannot_swallow_requests(pair, tmp_path):
    (tmp_path / "jj").write_text(f'#!/bin/sh\ncat >/dev/null\nexec "{shutil.which("jj")}" "$@"\n')
    (tmp_path / "jj").chmod(0o755)
    with server(pair[0].root, env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}) as client:
        assert "+# Status" in client.call("history_diffs", file="STATUS.md").text
        assert client.tools()


def test_a_sync_with_a_silent_remote_blocks_nothing_and_can_be_cancelled(elsewhere, pair):
    store, path = pair[0], str(pair[0].root)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        git(store.root, "config", "remote.origin.url", f"git://127.0.0.1:{silent.getsockname()[1]}/x")
        request = elsewhere.send("tools/call", name="sync", arguments={"reason": "why", "path": path})
        with silent.accept()[0]:
            append(store, "- meanwhile")
            assert elsewhere.call("snapshot", path=path).text.startswith("snapshot")
            elsewhere.notify("notifications/cancelled", requestId=request)
            assert "described" in elsewhere.call("describe", reason="the lock is free", path=path).text
