"""taskman under the mounts that clients' sandboxes make, and in the home folder."""

import shlex
import sys

import pytest

import taskman
from harness.agent_files import append, assert_all_have, cli, clones, read, share, sync_all
from harness.programs import git_project, run, script

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="mount namespaces are Linux's")


def sandboxed(store, *arguments, writable=(), read_only=(), program=None):
    """Each folder is a mount of its own."""
    steps = [("mount", "--bind", folder, folder) for folder in (*read_only, *writable)]
    steps += [("mount", "-o", "remount,bind,ro", folder) for folder in read_only]
    steps.append((*(program or [script("taskman")]), *arguments, "--path", store.root))
    line = " && ".join(shlex.join(map(str, step)) for step in steps)
    return run("unshare", "-rm", "sh", "-c", line, check=False)


@linux_only
def test_a_read_only_origin_is_named_and_still_gives_its_news(tmp_path):
    main, clone = pair = clones(tmp_path, 2)
    mounts = {"read_only": [main.project], "writable": [clone.root.parent]}
    append(main, "- theirs")
    sync_all(main)
    append(clone, "- mine")
    assert sandboxed(clone, "describe", "mine", **mounts).returncode == 0
    assert "Pulled: STATUS.md" in sandboxed(clone, "resume", **mounts).stdout
    refusal = sandboxed(clone, "sync", "mine", **mounts)
    assert refusal.returncode == 1
    assert f"Allow writing to {main.project / '.agent-files.git'} " in refusal.stderr
    assert_all_have(pair, ["- theirs", "- mine"])


@linux_only
def test_a_pull_when_the_files_and_their_git_folder_are_separate_mounts(tmp_path):
    main, clone = pair = clones(tmp_path, 2)
    share(pair, "old\n", "old.md")
    (main.root / "old.md").rename(main.root / "new.md")
    append(main, "- theirs")
    sync_all(main)
    append(clone, "- mine")
    assert sandboxed(clone, "sync", "mine", writable=[clone.git.git_dir]).stderr == ""
    assert read(clone).endswith("- theirs\n- mine\n")
    assert {path.name for path in clone.root.iterdir()} == {path.name for path in main.root.iterdir()}
    assert_all_have(pair, ["- theirs", "- mine"])


@linux_only
def test_a_file_held_open_across_such_a_pull_keeps_its_later_writes(tmp_path):
    main, clone = pair = clones(tmp_path, 2)
    append(main, "- theirs")
    sync_all(main)
    with open(clone.root / "STATUS.md", "ab", buffering=0) as log:
        for line in (b"- late\n", b"- later\n"):
            assert sandboxed(clone, "sync", "pull", writable=[clone.git.git_dir]).stderr == ""
            log.write(line)
    assert_all_have(pair, ["- theirs", "- late", "- later"])
    assert {path.name for path in clone.root.iterdir()} == {path.name for path in main.root.iterdir()}


@linux_only
def test_so_it_does_where_the_system_cannot_tell_that_it_is_open(tmp_path):
    blind = (
        "from taskman.cli import main; from taskman.store import atomic_swap; "
        "atomic_swap.is_open_elsewhere = lambda path: None; main()"
    )
    main, clone = pair = clones(tmp_path, 2)
    settings = {"writable": [clone.git.git_dir], "program": [sys.executable, "-c", blind]}
    append(main, "- theirs")
    sync_all(main)
    with open(clone.root / "STATUS.md", "ab", buffering=0) as log:
        for line in (b"- late\n", b"- later\n"):
            assert sandboxed(clone, "sync", "pull", **settings).stderr == ""
            log.write(line)
    assert_all_have(pair, ["- theirs", "- late", "- later"])


def test_the_home_folder_gets_a_store_only_by_name_and_lends_it_to_no_repository(home):
    assert cli(home, "init", check=False).returncode == 1
    assert not (home / ".agent-files").exists()
    cli(home, "init", "--path", "~")
    project = git_project(home / "shop")
    assert "There is no .agent-files" in cli(project, "sync", "why", check=False).stderr
    assert taskman.init(project).outcome == "created"
