"""Removing a worktree without dropping anything that its agent wrote."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.errors import PlanworkError, did_you_mean
from planwork_core.files import remove_tree
from taskman.errors import NotFound, WorktreeProblem
from taskman.paths import CLONE, WORKTREES
from taskman.store.clone import Store
from taskman.store.journal import writing
from taskman.syncing.protocol import sync
from taskman.vcs.git import REPOSITORY
from taskman.vcs.project_repo import Project
from taskman.worktrees.manage import is_published, main_store, name_of


class Removed(NamedTuple):
    path: Path
    saved: Path | None
    """Where the clone now is, if it held anything that the origin lacks."""
    unmerged: str | None = None
    """The worktree's last commit to the project, if the main checkout does not have it."""


def remove_worktree(store: Store, name: str, force: bool = False) -> Removed:
    """Sync, then remove. `force` drops uncommitted changes to the project, and never any agent file."""
    main = main_store(store)
    project = Project(main.root.parent, store.runner)
    path = _linked_worktree(project, main, name)
    clone = store.sibling(path / CLONE)
    if not force and path.exists() and Project(path, store.runner).git("status", "--porcelain", "-unormal"):
        raise WorktreeProblem(
            f"{path} has uncommitted changes to the project. Nothing was removed.",
            "Commit them, or pass force (--force) to drop them.",
        )
    unmerged = _unmerged(project, path)
    shelf = main.private / "removed" / f"{path.name}-{os.urandom(3).hex()}"
    is_ours = clone.is_set_up and clone.project == main.project
    if clone.root.exists() and not (path / CLONE).is_symlink():
        _sync_before_removal(clone, force)
        shelf.parent.mkdir(exist_ok=True)
        shutil.move(clone.root, shelf)  # From here on, no write can land in it unseen.
    options = ["--force"] if force else []
    try:
        project.git("worktree", "remove", *options, "--", str(path), hint="Nothing was removed.")
    except WorktreeProblem:
        if shelf.exists():
            shutil.move(shelf, clone.root)
        raise
    if is_ours and shelf.exists():
        _dissolve(store.sibling(shelf), main)
    return Removed(path, shelf if shelf.exists() else None, unmerged)


def _unmerged(project: Project, path: Path) -> str | None:
    with suppress(WorktreeProblem):  # Its folder has gone, or a branch has no commit yet.
        tip = project.git("-C", str(path), "rev-parse", "--short", "HEAD").strip()
        if project.git("rev-list", "-1", f"HEAD..{tip}"):
            return tip
    return None


def _linked_worktree(project: Project, main: Store, name: str) -> Path:
    linked = [each.path for each in project.worktrees()[1:] if not main.root.is_relative_to(each.path)]
    for path in linked:
        if path in ((project.folder / WORKTREES / name).resolve(), (project.folder / name).resolve()):
            return path
    names = [name_of(main, path) for path in linked]
    if names.count(name) != 1:
        raise NotFound(
            f"No single linked worktree is called {name!r}.",
            f"{did_you_mean(name, names)}`taskman wt-list` shows them; a path works too.",
        )
    return linked[names.index(name)]


def _sync_before_removal(clone: Store, force: bool) -> None:
    try:
        sync(clone, "Before removing the worktree")
    except PlanworkError as error:
        if not force:
            raise type(error)(
                f"The worktree was not removed, since its agent files did not sync. {error.message}",
                f"{error.hint} With force (--force) the worktree goes and its clone is set aside.",
                **error.details,
            ) from None


def _dissolve(clone: Store, main: Store) -> None:
    """Hand a removed clone's snapshots to the main one and delete it, unless it holds anything else."""
    git = clone.git
    with writing(clone):
        if not is_published(clone) or _has_unrecorded_files(clone):
            return
        unnamed = ("refs/taskman", "refs/jj/keep")
        tips = (
            git.run("for-each-ref", "--no-merged=HEAD", "--format=%(objectname)", *unnamed).decode().split()
        )
        if tips:
            link = git.write_commit("HEAD^{tree}", ["HEAD", *tips], "", clone.author)
            git.run("push", "--quiet", str(main.git.git_dir), f"{link}:refs/taskman/removed/{link}")
    remove_tree(clone.root, ignore_errors=True)


def _has_unrecorded_files(clone: Store) -> bool:
    """Files that the store's .gitignore hides, and repositories inside it."""
    env = {"GIT_INDEX_FILE": str(clone.private / "index"), "GIT_WORK_TREE": str(clone.root)}
    others = clone.git.run("ls-files", "--others", "--exclude=/.jj/", env=env)
    modes = (line[:6] for line in clone.git.run("ls-tree", "-r", "HEAD").splitlines())
    return bool(others) or REPOSITORY.encode() in modes
