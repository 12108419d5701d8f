"""Turning a workspace's files into a tree, whatever its agent has done with git. No hook runs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from planwork_core.files import remove_tree
from powerplan.group_access import make_folder
from powerplan.workspaces.leaving_out import Fate, Sorter
from powerplan.workspaces.project import nul_joined
from powerplan.workspaces.submodules import keep_submodule, submodules_of
from powerplan.workspaces.workspace import Workspace

MOST_BYTES_ASIDE = 100_000_000
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none")


class Saved(NamedTuple):
    tree: str
    left_out: list[str]
    """Kept aside, unless they are among `too_large`."""
    too_large: list[str]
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
    agents_index = workspace.git_dir / "powerplan-agents-index"
    if (workspace.git_dir / "index").exists():
        shutil.copy2(workspace.git_dir / "index", agents_index)
    workspace.take_over(start)
    if workspace.project.settings.is_on("core.sparsecheckout"):
        hidden = [each[2:] for each in git.fields("ls-files", "-tz") if each.startswith("S ")]
        written = nul_joined([path for path in hidden if (root / path).is_file()])
        git.run("update-index", "--no-skip-worktree", "-z", "--stdin", feed=written)
    fates = dict(_fates(workspace, Sorter(root, workspace.prepared_paths, task_text), aside))
    left_out = [path for path, fate in fates.items() if fate == "aside"]
    work = [path for path, fate in fates.items() if fate == "work"]
    if left_out:
        forced = _added_by_force(workspace, agents_index, task_text)
        work += forced
        left_out = [path for path in left_out if path not in forced]
    too_large = _copy_aside(root, left_out, aside / "files")
    before = submodules_of(git)
    tree = stage(workspace, work)
    after = submodules_of(git)
    for path in after.keys() & set(work):
        theirs = workspace.project.root / path
        if keep_submodule(git.at(root / path), theirs, aside / "repositories" / path, ref):
            left_out.append(f"{path} (uncommitted edits, on its {ref})")
    workspace.remember_index()
    moved = [path for path, commit in before.items() if after.get(path, commit) != commit]
    return Saved(tree, left_out, too_large, moved)


def restore_aside(workspace: Workspace, aside: Path) -> None:
    if (aside / "files").is_dir():
        for path in _files_in(aside / "files", ""):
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
            yield path, "aside" if sorter.leads_outside(path) else "work"


def _is_submodule(workspace: Workspace, path: str) -> bool:
    if not (workspace.root / ".gitmodules").is_file():
        return False
    paths = workspace.git.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$").text
    return path in (each.partition("\n")[2] for each in paths.split("\0"))


def _added_by_force(workspace: Workspace, agents_index: Path, task_text: str) -> list[str]:
    """Ignored files that the agent has staged on purpose. It may have left no sound index."""
    listing = ("ls-files", "-ciz", "--exclude-standard")
    staged = workspace.git.attempt(*listing, env={"GIT_INDEX_FILE": str(agents_index)}).output
    sorter = Sorter(workspace.root, workspace.prepared_paths, task_text)
    present = [path for path in os.fsdecode(staged).split("\0") if (workspace.root / path).is_file()]
    return [path for path in present if sorter.fate(path, is_ignored=False) == "work"]


def _copy_aside(root: Path, paths: list[str], folder: Path) -> list[str]:
    """The smallest first, in place of what was there. Gives those for which there was no room."""
    sizes = {file: os.lstat(root / file).st_size for path in paths for file in _files_in(root, path)}
    remove_tree(folder, ignore_errors=True)
    room, too_large = MOST_BYTES_ASIDE, []
    for file in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[file]
        if room < 0:
            too_large.append(file)
        else:
            make_folder(folder.parent, 0o700)
            _copy(root / file, folder / file)
    return too_large


def _files_in(root: Path, path: str) -> Iterator[str]:
    if (root / path).is_symlink() or (root / path).is_file():
        yield path
    elif (root / path).is_dir():
        for name in os.listdir(root / path):
            yield from _files_in(root, f"{path}/{name}" if path else name)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)
