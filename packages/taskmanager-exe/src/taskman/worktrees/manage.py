"""Git worktrees of the project, each with its own clone of the agent files."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from pathlib import Path
from threading import Event
from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from taskman.errors import NoStore, WorktreeProblem
from taskman.paths import CLONE, TRACKING, WORKTREES
from taskman.store.capture import capture
from taskman.store.clone import Store, is_agent_file
from taskman.store.origin import origin_of
from taskman.syncing.protocol import sync
from taskman.vcs.project_repo import Project, Registered
from taskman.worktrees.checking_out import add_git_worktree, clear_unfinished, is_unfinished
from taskman.worktrees.joining import attach, checkouts_of, main_store, project_store_of, top_of_checkout


class Worktree(NamedTuple):
    name: str
    path: Path
    branch: str | None
    state: str
    """Of its agent files: synced, unsynced, behind, unsynced and behind, conflict or no clone.

    Of the worktree: missing if its folder has gone, unfinished if `wt` was interrupted.
    """
    commits_behind: int = 0
    """How many of the main checkout's commits it lacks. Only `list_worktrees` counts them."""
    uncommitted_plans: tuple[str, ...] = ()
    """The main checkout's plans that a new worktree lacks, or has in an older version."""


def add_worktree(store: Store, name: str) -> Worktree:
    """`worktrees/NAME` on the branch of that name, which is made if need be."""
    main = main_store(store)
    project, path = Project(main.root.parent, store.runner), _folder_of(main, name)
    clone = store.sibling(path / CLONE)
    with main.lock(main.private / "worktrees.lock", may_queue=True):
        clear_unfinished(main, project, path)
        registered = any(each.path == path for each in project.worktrees())
        if (clone.is_set_up and clone.head()) or (path.exists() and not registered and any(path.iterdir())):
            raise WorktreeProblem(f"{path} exists already.", "Work there, or choose another name.")
        project.hide(path)
        if not path.exists() or not registered:
            add_git_worktree(main, project, path, name)
        return _equip(clone, main)._replace(uncommitted_plans=project.uncommitted_plans())


def equip_worktree(
    folder: Path,
    agent: str | None = None,
    *,
    cancelled: Event | None = None,
    step_aside: Callable[[], None] | None = None,
) -> Worktree:
    """Give the worktree that holds `folder` a clone, or reconnect the one that it has."""
    top = top_of_checkout(Path(folder).resolve())
    clone = top and Store(top / CLONE, agent, cancelled=cancelled, step_aside=step_aside)
    main = clone and project_store_of(clone)
    if not clone or not main:
        raise NoStore(
            f"{folder} is not in a linked worktree of a project that has agent files.",
            "Run `taskman init` in the main checkout first. `taskman wt NAME` makes a new worktree.",
        )
    return _equip(clone, main)


def list_worktrees(store: Store) -> list[Worktree]:
    main = main_store(store)
    project, places = Project(main.root.parent, store.runner), checkouts_of(main)
    newest = _newest_commits(main, places)
    return [
        _describe(main, place, newest)._replace(commits_behind=project.commits_between(place, places[0]))
        for place in places
    ]


def prune_worktrees(store: Store) -> list[str]:
    """Make git forget the worktrees whose folders have gone. Gives their names. Deletes no files."""
    main = main_store(store)
    project = Project(main.root.parent, store.runner)
    if not (before := project.worktrees()):
        return []
    project.git("worktree", "prune")
    after = project.worktrees()
    return [name_of(main, each.path) for each in before if each not in after]


def _equip(clone: Store, main: Store) -> Worktree:
    attach(clone, main)
    sync(clone, "Take over the files found here", push=False)
    folder = clone.root.parent
    return _describe(
        main, next((each for each in checkouts_of(main) if each.path == folder), Registered(folder))
    )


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


def _describe(main: Store, place: Registered, newest: Collection[str] = ()) -> Worktree:
    clone = main.sibling(place.path / CLONE)
    if not clone.is_set_up and main.root.is_relative_to(place.path):  # The store is in a subfolder.
        clone = main
    if is_unfinished(main, place.path):
        state = "unfinished"
    elif not clone.is_set_up:
        state = "no clone" if place.path.exists() else "missing"
    elif clone.state["conflicts"]:
        state = "conflict"
    elif _lacks(clone, newest):
        state = "behind" if is_published(clone) else "unsynced and behind"
    else:
        state = "synced" if is_published(clone) else "unsynced"
    return Worktree(name_of(main, place.path), place.path, place.branch, state)


def _newest_commits(main: Store, places: list[Registered]) -> set[str]:
    """The origin's. A remote is not asked, so then what each clone last saw of it."""
    if tip := origin_of(main).peek()[1]:
        return {tip}
    clones = (main.sibling(each.path / CLONE) for each in places)
    own = (clone for clone in clones if clone.is_set_up and clone.project == main.project)
    return {seen for clone in own if (seen := clone.git.ref(TRACKING))}


def _lacks(clone: Store, commits: Collection[str]) -> bool:
    others = set(commits) - {clone.git.ref(TRACKING)} if commits else ()
    if not others:
        return False
    if None in clone.git.resolve("HEAD", *(f"{commit}^{{commit}}" for commit in others)):
        return True
    return bool(clone.git.run("rev-list", "-1", *others, "--not", "HEAD", "--"))


def is_published(clone: Store) -> bool:
    head, tree, tracking = clone.git.resolve("HEAD", "HEAD^{tree}", TRACKING)
    if not head or not tracking or capture(clone, head).tree != tree:
        return False
    return head == tracking or clone.git.ask("merge-base", head, tracking) == head
