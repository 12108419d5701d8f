"""Git worktrees of the project, each with its own clone of the agent files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import NamedTuple

from planwork_core.discovery import find_checkout, find_upward
from planwork_core.errors import InvalidArgument
from taskman.errors import NoStore, WorktreeProblem
from taskman.paths import CLONE, TRACKING, WORKTREES
from taskman.store.clone import Store, is_agent_file
from taskman.store.origin import OwnOrigin, origin_of
from taskman.store.snapshots import capture
from taskman.syncing.protocol import sync
from taskman.vcs.project_repo import Project
from taskman.worktrees.adopt import require_adoptable
from taskman.worktrees.clones import make_clone, relative_path


class Worktree(NamedTuple):
    name: str
    path: Path
    branch: str | None
    state: str
    """Of its agent files: synced, unsynced, conflict, no clone, or missing if the folder has gone."""


def add_worktree(store: Store, name: str) -> Worktree:
    """`worktrees/NAME` on the branch of that name, which is made if need be."""
    main = main_store(store)
    project, path = Project(main.root.parent, store.runner), _folder_of(main, name)
    clone = store.sibling(path / CLONE)
    with main.lock(main.private / "worktrees.lock"):
        registered = path in dict(project.worktrees())
        if (clone.is_set_up and clone.head()) or (path.exists() and not registered and any(path.iterdir())):
            raise WorktreeProblem(f"{path} exists already.", "Work there, or choose another name.")
        if not path.exists() or not registered:
            store.runner.step_aside()
            _add_git_worktree(project, path, name)
        project.hide(path)
        return _equip(clone, main)


def equip_worktree(
    folder: Path,
    agent: str | None = None,
    *,
    cancelled: Event | None = None,
    step_aside: Callable[[], None] | None = None,
) -> Worktree:
    """Give the worktree that holds `folder` a clone, or reconnect the one that it has."""
    top = find_upward(".git", Path(folder).resolve())
    if top and top.path.parent.name == CLONE:
        top = find_upward(".git", top.path.parents[1])
    clone = Store(top.path.parent / CLONE, agent, cancelled=cancelled, step_aside=step_aside) if top else None
    main = clone and project_store_of(clone)
    if not clone or not main:
        raise NoStore(
            f"{folder} is not in a linked worktree of a project that has agent files.",
            "Run `taskman init` in the main checkout first. `taskman wt NAME` makes a new worktree.",
        )
    return _equip(clone, main)


def list_worktrees(store: Store) -> list[Worktree]:
    main = main_store(store)
    registered = Project(main.root.parent, store.runner).worktrees()
    return [_describe(main, path, branch) for path, branch in registered]


def prune_worktrees(store: Store) -> list[str]:
    """Make git forget the worktrees whose folders have gone. Gives their names. Deletes no files."""
    main = main_store(store)
    project = Project(main.root.parent, store.runner)
    if not (before := project.worktrees()):
        return []
    project.git("worktree", "prune")
    after = project.worktrees()
    return [name_of(main, each.path) for each in before if each not in after]


def project_store_of(clone: Store) -> Store | None:
    """If `clone` lies at the top of a linked worktree, the store of the project that this belongs to."""
    folder = clone.root.parent
    if not (folder / ".git").is_file():
        return None
    checkout = find_checkout(folder)
    if checkout and checkout.git_dir == checkout.common_dir:  # A submodule.
        return None
    above = find_upward(CLONE, folder.parent)
    nested = [above.path] if above and folder.is_relative_to(above.path.parent / WORKTREES) else []
    siblings = [each.path / CLONE for each in Project(folder, clone.runner).worktrees()]
    for root in (*nested, *siblings):
        if root.is_dir() and root != clone.root:
            found = clone.sibling(root)
            found = main_store(found) if found.is_set_up else found
            return None if found.root == clone.root else found
    return None


def attach(clone: Store, main: Store) -> None:
    """Make it a clone that meets `main` at the same origin."""
    main.reload()
    require_adoptable(clone)
    origin = origin_of(main)
    url = relative_path(origin.folder, clone.root) if isinstance(origin, OwnOrigin) else origin.url
    make_clone(clone, main.root.parent, url)
    folder = clone.root.parent
    nested = [folder] if folder.is_relative_to(main.root.parent / WORKTREES) else []
    Project(main.root.parent, main.runner).hide(*nested)


def _equip(clone: Store, main: Store) -> Worktree:
    attach(clone, main)
    sync(clone, "Take over the files found here", push=False)
    folder = clone.root.parent
    return _describe(main, folder, dict(Project(main.root.parent, main.runner).worktrees()).get(folder))


def main_store(store: Store) -> Store:
    main = store.sibling(store.project / CLONE)
    main.reload()
    return main


def _folder_of(main: Store, name: str) -> Path:
    if not name.strip() or not name.isprintable() or os.path.splitdrive(name)[0] or not is_agent_file(name):
        raise InvalidArgument(
            f"{name!r} cannot name a worktree.",
            f"Give a folder name to go under {WORKTREES}/, such as login.",
        )
    return (main.root.parent / WORKTREES / name).resolve()


def name_of(main: Store, path: Path) -> str:
    folder = (main.root.parent / WORKTREES).resolve()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name


def _add_git_worktree(project: Project, path: Path, name: str) -> None:
    project.git("rev-parse", "--verify", "HEAD", hint="A worktree needs a git repository with a commit.")
    branch = re.sub(r"[\s~^:?*\[\\]+|\.{2,}|@\{|/\.|\.lock\b", "-", name).strip("-.") or "worktree"
    known = project.git("for-each-ref", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    where = ("--", str(path), branch) if known else ("-b", branch, "--", str(path))
    project.git("worktree", "add", "--quiet", *where, hint="Choose another name, or run `taskman wt-prune`.")


def _describe(main: Store, path: Path, branch: str | None) -> Worktree:
    clone = main.sibling(path / CLONE)
    if not clone.is_set_up and main.root.is_relative_to(path):  # The store is in a subfolder of the checkout.
        clone = main
    if not clone.is_set_up:
        state = "no clone" if path.exists() else "missing"
    elif clone.state["conflicts"]:
        state = "conflict"
    else:
        state = "synced" if is_published(clone) else "unsynced"
    return Worktree(name_of(main, path), path, branch, state)


def is_published(clone: Store) -> bool:
    head, tree, tracking = clone.git.resolve("HEAD", "HEAD^{tree}", TRACKING)
    if not head or not tracking or capture(clone, head) != tree:
        return False
    return clone.git.ask("merge-base", head, tracking) == head
