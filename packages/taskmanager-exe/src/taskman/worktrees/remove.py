"""Removing a worktree without dropping anything that its agent wrote."""

import os
from pathlib import Path
from shutil import move
from typing import NamedTuple

from planwork_core.errors import PlanworkError, did_you_mean
from planwork_core.files import remove_tree
from taskman.errors import NotFound, WorktreeProblem
from taskman.paths import CLONE, JJ_REFS, OWN_REFS, REMOVED, SNAPSHOTS, TRACKING, WORKTREES
from taskman.store.clone import Store
from taskman.store.journal import writing
from taskman.store.snapshots import spare_ref
from taskman.store.staging import run_on_index
from taskman.syncing.protocol import Synced, sync
from taskman.vcs.project_repo import ProjectRepo, Registered
from taskman.vcs.repository import REPOSITORY
from taskman.worktrees.checking_out import shelf_for
from taskman.worktrees.listing import checkouts_of, is_published, main_project, main_store, name_of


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
    project, places = main_project(main), checkouts_of(main)
    place = _linked_worktree(main, places, name)
    path = place.path
    has_submodules = (path / ".gitmodules").exists()
    if not force and path.exists():
        _require_nothing_to_lose(ProjectRepo(path, store.programs), has_submodules)
    unmerged = None
    if place.commit and project.commits_between(places[0], place):
        unmerged = project.git("rev-parse", "--short", place.commit).strip()
    # Its submodules may have clones too. Its own comes last.
    inner = [each.path for each in places if not each.is_listed and each.path.is_relative_to(path)]
    roots = (folder / CLONE for folder in (*inner, path))
    clones = [store.sibling(root) for root in roots if root.exists() and not root.is_symlink()]
    ours = [clone.root for clone in clones if clone.is_set_up and clone.project == main.project]
    synced = None
    for clone in clones:
        synced = _sync_before_removal(clone, force)
    shelves = {clone.root: shelf_for(main, clone.root.parent) for clone in clones}
    # git removes no submodule unless forced.
    _remove_around_clones(project, path, shelves, force=force or has_submodules)
    for root in ours:
        _dissolve(store.sibling(shelves[root]), main)
    kept = [shelf for shelf in shelves.values() if shelf.exists()]
    return Removed(path, Path(os.path.commonpath(kept)) if kept else None, unmerged, synced)


def _remove_around_clones(
    project: ProjectRepo, path: Path, shelves: dict[Path, Path], *, force: bool
) -> None:
    """The clones go to their shelves first. From then on, no write can land in one unseen."""
    for root, shelf in shelves.items():
        move(root, shelf)
    options = ["--force"] if force else []
    try:
        project.git("worktree", "remove", *options, "--", str(path), hint="Nothing was removed.")
    except PlanworkError:
        for root, shelf in shelves.items():
            move(shelf, root)
        raise


def _require_nothing_to_lose(worktree: ProjectRepo, has_submodules: bool) -> None:
    if worktree.git("status", "--porcelain", "-unormal", "--ignore-submodules=none"):
        raise WorktreeProblem(
            f"{worktree.folder} has uncommitted changes to the project. Nothing was removed.",
            "Commit them, or pass force (--force) to drop them.",
        )
    if has_submodules and (unpushed := worktree.submodules_with_unpushed_commits()):
        raise WorktreeProblem(
            f"The submodule {unpushed[0]} has commits that its remotes lack. Nothing was removed.",
            "Push them, or pass force (--force) to drop them.",
        )


def _linked_worktree(main: Store, places: list[Registered], name: str) -> Registered:
    linked = [each for each in places[1:] if each.is_listed and not main.root.is_relative_to(each.path)]
    folder = main.root.parent
    for place in linked:
        if place.path in ((folder / WORKTREES / name).resolve(), (folder / name).resolve()):
            return place
    names = [name_of(main, each.path) for each in linked]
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
        head = clone.head()
        options = ("--no-merged=HEAD", "--format=%(objectname) %(tree)")
        rows = map(str.split, git.run("for-each-ref", *options, OWN_REFS, JJ_REFS).decode().splitlines())
        # jj begins every repository with an empty commit.
        tips = [tip for tip, tree in rows if tree != git.empty_tree or git.parents_of(tip)]
        if tips:
            link = git.write_commit(git.tree_of(head), [head, *tips], "", clone.author)
            main.git.take(link, git, [main.git.ref(TRACKING)])
            main.git.set_refs({f"{REMOVED}/{link}": link})
        main.git.set_refs({spare_ref(clone): None, spare_ref(clone, SNAPSHOTS): None})
    remove_tree(clone.root, ignore_errors=True)


def _has_unrecorded_files(clone: Store) -> bool:
    """Files that are ignored or held back, and repositories inside it."""
    others = run_on_index(clone, "ls-files", "--others", "--exclude=/.jj/")
    modes = (line[:6] for line in clone.git.run("ls-tree", "-r", "HEAD").splitlines())
    return bool(others) or REPOSITORY.encode() in modes
