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
from taskman.store.capture import in_work_tree
from taskman.store.clone import Store
from taskman.store.journal import writing
from taskman.store.spare_copy import spare_ref
from taskman.syncing.protocol import Synced, sync
from taskman.vcs.git import REPOSITORY
from taskman.vcs.project_repo import Project
from taskman.worktrees.checking_out import shelf_for
from taskman.worktrees.joining import checkouts_of, main_store
from taskman.worktrees.manage import is_published, name_of


class Removed(NamedTuple):
    path: Path
    saved: Path | None
    """Where the clone now is, if it held anything that the origin lacks."""
    unmerged: str | None = None
    """The worktree's last commit to the project, if the main checkout does not have it."""
    synced: Synced | None = None


def remove_worktree(store: Store, name: str, force: bool = False) -> Removed:
    """Sync, then remove. `force` drops uncommitted changes to the project, and never any agent file."""
    main = main_store(store)
    project = Project(main.root.parent, store.runner)
    path = _linked_worktree(project, main, name)
    has_submodules = (path / ".gitmodules").exists()
    if not force and path.exists():
        _require_nothing_to_lose(project.sibling(path), has_submodules)
    unmerged = _unmerged(project, path)
    # Its submodules may have clones too. Its own comes last.
    folders = [each.path for each in checkouts_of(main) if not each.commit and each.path.is_relative_to(path)]
    clones = [store.sibling(each / CLONE) for each in (*folders, path) if _has_own_clone(each)]
    ours = [clone.root for clone in clones if clone.is_set_up and clone.project == main.project]
    synced = [_sync_before_removal(clone, force) for clone in clones]
    shelves = {clone.root: shelf_for(main, clone.root.parent) for clone in clones}
    for root, shelf in shelves.items():
        shutil.move(root, shelf)  # From here on, no write can land in it unseen.
    options = ["--force"] if force or has_submodules else []  # git removes no submodule without it.
    try:
        project.git("worktree", "remove", *options, "--", str(path), hint="Nothing was removed.")
    except WorktreeProblem:
        for root, shelf in shelves.items():
            shutil.move(shelf, root)
        raise
    for root in ours:
        _dissolve(store.sibling(shelves[root]), main)
    saved = [shelf for shelf in shelves.values() if shelf.exists()]
    return Removed(
        path, Path(os.path.commonpath(saved)) if saved else None, unmerged, synced[-1] if synced else None
    )


def _has_own_clone(folder: Path) -> bool:
    return (folder / CLONE).exists() and not (folder / CLONE).is_symlink()


def _require_nothing_to_lose(worktree: Project, has_submodules: bool) -> None:
    if worktree.git("status", "--porcelain", "-unormal", "--ignore-submodules=none"):
        raise WorktreeProblem(
            f"{worktree.folder} has uncommitted changes to the project. Nothing was removed.",
            "Commit them, or pass force (--force) to drop them.",
        )
    for folder in worktree.submodules() if has_submodules else ():
        if worktree.sibling(folder).has_unpushed_commits():
            raise WorktreeProblem(
                f"The submodule {folder} has commits that its remotes lack. Nothing was removed.",
                "Push them, or pass force (--force) to drop them.",
            )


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


def _sync_before_removal(clone: Store, force: bool) -> Synced | None:
    try:
        return sync(clone, "Before removing the worktree")
    except PlanworkError as error:
        if not force:
            raise type(error)(
                f"The worktree was not removed, since its agent files did not sync. {error.message}",
                f"{error.hint} With force (--force) the worktree goes and its clone is set aside.",
                **error.details,
            ) from None
    return None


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
        if (main.git.git_dir / spare_ref(clone)).exists():
            main.git.run("update-ref", "-d", spare_ref(clone))
    remove_tree(clone.root, ignore_errors=True)


def _has_unrecorded_files(clone: Store) -> bool:
    """Files that are ignored or held back, and repositories inside it."""
    others = in_work_tree(clone, "ls-files", "--others", "--exclude=/.jj/")
    modes = (line[:6] for line in clone.git.run("ls-tree", "-r", "HEAD").splitlines())
    return bool(others) or REPOSITORY.encode() in modes
