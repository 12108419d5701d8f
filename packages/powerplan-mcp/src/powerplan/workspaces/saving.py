"""Turning a workspace's files into a tree, whatever its agent has done with git. No hook runs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.files import remove_tree
from planwork_core.git.paths import nul_joined
from powerplan.errors import GitProblem
from powerplan.group_access import make_folder
from powerplan.workspaces.leaving_out import Fate, Sorter
from powerplan.workspaces.submodules import gitlinks_of, keep_submodule, restore_submodules, submodules_of
from powerplan.workspaces.workspace import Workspace, hidden_files

MOST_BYTES_ASIDE = 100_000_000
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none")


class Saved(NamedTuple):
    tree: str
    left_out: list[str]
    """Kept aside, unless they are among `not_kept`."""
    not_kept: list[str]
    """Too large, or unreadable."""
    submodules: list[str]
    """Those with new commits, which no remote has."""


def changed_files(workspace: Workspace) -> list[str]:
    """The tracked ones, since it was loaded."""
    entries = workspace.git.fields(*_STATUS, "-uno", "--ignore-submodules=all")
    return [each[3:] for each in entries if each[1] != " "]


def stage(workspace: Workspace, paths: list[str]) -> str:
    """Gives the tree."""
    if paths:
        adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        workspace.git.run(*adding, feed=nul_joined(paths))
    return workspace.git.run("write-tree")


def save_files(workspace: Workspace, start: str, aside: Path, ref: str, task_text: str) -> Saved:
    """All but the plan. What must not land is copied to `aside`, and submodules' work to their `ref`."""
    git, root = workspace.git, workspace.root
    staged = _take_over(workspace, start)
    _follow_removals(workspace, [path for path, state in staged.items() if state == "D"])
    if workspace.project.settings.is_on("core.sparsecheckout"):
        written = nul_joined([path for path in hidden_files(git) if (root / path).is_file()])
        git.run("update-index", "--no-skip-worktree", "-z", "--stdin", feed=written)
    sorter = Sorter(root, workspace.prepared_paths, task_text, git.fields("ls-files", "-z"))
    fates = dict(_fates(workspace, sorter, aside))
    for path, state in staged.items():
        is_new_file = state == "A" and (root / path).is_file()
        if is_new_file and sorter.fate(path, is_ignored=False, is_staged=True) == "work":
            fates[path] = "work"
    left_out = [path for path, fate in fates.items() if fate == "aside"]
    work = [path for path, fate in fates.items() if fate == "work"]
    not_kept = _copy_aside(root, left_out, aside / "files")
    before = submodules_of(git)
    tree = stage(workspace, work)
    after = submodules_of(git)
    for path in after.keys() & set(work):
        theirs = workspace.project.root / path
        if keep_submodule(git.at(root / path), theirs, aside / "repositories" / path, ref):
            left_out.append(f"{path} (uncommitted edits, on its {ref})")
    workspace.remember_index()
    moved = [path for path, commit in before.items() if after.get(path, commit) != commit]
    return Saved(tree, left_out, not_kept, moved)


def restore_aside(workspace: Workspace, aside: Path, ref: str) -> None:
    """Bring back what `save_files` has left out of the tree."""
    restore_submodules(workspace.git, workspace.project.root, ref)
    if (aside / "files").is_dir():
        for path in _files_in(aside / "files", "", []):
            _copy(aside / "files" / path, workspace.root / path)


def _fates(workspace: Workspace, sorter: Sorter, aside: Path) -> Iterator[tuple[str, Fate]]:
    entries = workspace.git.fields(*_STATUS, "-uall", "--ignored=matching")
    # git lists a repository as a folder, and none of its files.
    folders = [each[3:-1] for each in entries if each.startswith("??") and each.endswith("/")]
    nested = [path for path in folders if sorter.fate(path, is_ignored=False) == "work"]
    if nested := [path for path in nested if not _is_submodule(workspace, path)]:
        for path in nested:
            target = aside / "repositories" / path / f"git-{os.urandom(2).hex()}"
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(workspace.root / path / ".git", target)
        yield from _fates(workspace, sorter, aside)
        return
    for entry in entries:
        state, path = entry[1], entry[3:].rstrip("/")
        if state == " " or path == workspace.project.plan_path:
            continue
        if state in "?!":
            yield path, sorter.fate(path, is_ignored=state == "!")
        else:
            yield path, sorter.fate_of_edit(path)


def _is_submodule(workspace: Workspace, path: str) -> bool:
    if not (workspace.root / ".gitmodules").is_file():
        return False
    paths = workspace.git.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$").text
    return path in (each.partition("\n")[2] for each in paths.split("\0"))


def _take_over(workspace: Workspace, start: str) -> dict[str, str]:
    """Gives what the agent has added (A) or removed (D) on purpose, if it has left a sound index."""
    git, index = workspace.git, workspace.git_dir / "powerplan-agents-index"
    index.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.copy2(workspace.git_dir / "index", index)
    workspace.take_over(start)
    if not index.exists() or index.read_bytes() == (workspace.git_dir / "index").read_bytes():
        return {}
    agents_git = git.at(workspace.root, {"GIT_INDEX_FILE": str(index)})
    try:
        fields = agents_git.fields("diff-index", "--cached", "--name-status", "--no-renames", "-z", start)
    except GitProblem:
        return {}
    if hidden := hidden_files(agents_git):  # What the agent's own sparse patterns hide is not deleted.
        missing = hidden.intersection(git.fields("ls-files", "-dz"))
        git.run("checkout-index", "-u", "-z", "--stdin", feed=nul_joined(missing))
    states = dict(zip(fields[1::2], fields[::2], strict=True))
    states.pop(workspace.project.plan_path, None)
    return states


def _follow_removals(workspace: Workspace, unstaged: list[str]) -> None:
    """Those that the files do not show: what is now ignored, and a submodule that has become a folder."""
    git = workspace.git
    ignored = set(git.fields("ls-files", "-ciz", "--exclude-standard")) if unstaged else set()
    removed = [path for path in unstaged if path in ignored or (workspace.root / path).is_dir()]
    plain = (path for path in gitlinks_of(git) if not (workspace.root / path / ".git").exists())
    removed += [
        path
        for path in plain
        if any((workspace.root / path).glob("*")) and not _is_submodule(workspace, path)
    ]
    if removed:
        git.run("update-index", "--force-remove", "-z", "--stdin", feed=nul_joined(removed))


def _copy_aside(root: Path, paths: list[str], folder: Path) -> list[str]:
    """The smallest first, in place of what was there. Gives those that are too large, or unreadable."""
    lost: list[str] = []
    files = [file for path in paths for file in _files_in(root, path, lost)]
    sizes = {file: os.lstat(root / file).st_size for file in files}
    remove_tree(folder, ignore_errors=True)
    room = MOST_BYTES_ASIDE
    for file in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[file]
        if room < 0:
            lost.append(file)
        else:
            make_folder(folder.parent, 0o700)
            _copy(root / file, folder / file)
    return lost


def _files_in(root: Path, path: str, unreadable: list[str]) -> Iterator[str]:
    if os.path.islink(root / path):
        yield path
    elif not os.access(root / path, os.R_OK | os.X_OK if os.path.isdir(root / path) else os.R_OK):
        unreadable.append(f"{path} (unreadable)")
    elif (root / path).is_file():
        yield path
    elif (root / path).is_dir():
        for name in os.listdir(root / path):
            yield from _files_in(root, f"{path}/{name}" if path else name, unreadable)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)
