"""Real taskman clones, and edits to them as agents make them."""

import shutil
from collections import Counter

import taskman
from harness.programs import git, git_project, run, script


def clones(folder, count, origin=None):
    """A new project's store, and those of `count - 1` worktrees."""
    main = taskman.Store(taskman.init(git_project(folder), origin).store)
    paths = (taskman.add_worktree(main, f"w{number}").path for number in range(1, count))
    return [main, *(taskman.Store(path / ".agent-files") for path in paths)]


def read(store, file="STATUS.md"):
    return (store.root / file).read_bytes().decode()


def write(store, text, file="STATUS.md"):
    (store.root / file).parent.mkdir(parents=True, exist_ok=True)
    (store.root / file).write_bytes(text.encode() if isinstance(text, str) else text)


def append(store, line, file="STATUS.md"):
    with open(store.root / file, "a", encoding="utf-8", newline="") as text:
        text.write(f"{line}\n")


def sync_all(*stores):
    for store in stores:
        taskman.sync(store, "sync")


def share(stores, text, file="STATUS.md"):
    """Give every clone this text, as if it had always had it."""
    write(stores[0], text, file)
    taskman.sync(stores[0], "share", "meant")
    sync_all(*stores[1:])
    for store in stores:
        store.reload().arrivals.pop(file, None)
        store.save()


def at_origin(store, file="STATUS.md"):
    """The file at the tip of the project's own origin, or nothing."""
    return git(store.project / ".agent-files.git", "show", f"main:{file}", check=False)


def cli(folder, *arguments, **settings):
    return run(script("taskman"), *arguments, cwd=folder, **settings)


def jj(store, *arguments, **settings):
    return run("jj", "--no-pager", *arguments, cwd=store.root, **settings).stdout


def only_git_and(tmp_path, jj_script=None):
    """A PATH with git, and with this for jj."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    if jj_script:
        (folder / "jj").write_text(f"#!/bin/sh\n{jj_script}\n")
        (folder / "jj").chmod(0o755)
    return {"PATH": str(folder)}


def assert_all_have(stores, lines, file="STATUS.md"):
    """After two rounds of syncs every clone has each line once, and plain jj or git sees nothing amiss."""
    sync_all(*stores, *stores)
    texts = {read(store, file) for store in stores}
    assert len(texts) == 1, "the clones differ"
    counts = Counter(texts.pop().splitlines())
    wrong = {line: counts[line] for line in lines if counts[line] != 1}
    assert not wrong, f"lost or doubled: {wrong}"
    for store in stores:
        if (store.root / ".jj").exists():
            assert "no changes" in jj(store, "status")
        else:
            assert git(store.root, "status", "--porcelain") == ""
