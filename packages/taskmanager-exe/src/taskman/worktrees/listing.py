"""Where the project's checkouts are, and how far each one's agent files are from the origin's."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from taskman.paths import CLONE, TRACKING, WORKTREES
from taskman.store.capture import capture
from taskman.store.clone import Store
from taskman.store.origin import origin_of
from taskman.vcs.project_repo import ProjectRepo, Registered
from taskman.worktrees.checking_out import is_unfinished

UNLISTED = "unlisted-clones"
"""A file with a line for each checkout that has a clone, and that git does not list as a worktree."""


class WorktreeStatus(NamedTuple):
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


def main_store(store: Store) -> Store:
    main = store.sibling(store.project / CLONE)
    main.reload()
    return main


def checkouts_of(main: Store) -> list[Registered]:
    """git's worktrees, the main one first, and the other checkouts that have joined."""
    listed = main_project(main).worktrees()
    file = main.private / UNLISTED
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    joined = {(main.root / line).resolve() for line in lines} - {each.path for each in listed}
    if joined and not listed:  # A jj repository that is not colocated with git.
        listed = [Registered(main.root.parent)]
    unlisted = [Registered(path, is_listed=False) for path in sorted(joined) if (path / CLONE).is_dir()]
    return [*listed, *unlisted]


def main_project(main: Store) -> ProjectRepo:
    return ProjectRepo(main.root.parent, main.programs)


def name_of(main: Store, path: Path) -> str:
    folder = (main.root.parent / WORKTREES).resolve()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name


def prune_worktrees(store: Store) -> list[str]:
    """Make git forget the worktrees whose folders have gone. Gives their names. Deletes no files."""
    main = main_store(store)
    project = main_project(main)
    gone = [name_of(main, each.path) for each in project.worktrees() if each.is_prunable]
    if gone:
        project.git("worktree", "prune")
    return gone


def list_worktrees(store: Store) -> list[WorktreeStatus]:
    main = main_store(store)
    project, places = main_project(main), checkouts_of(main)
    newest = _newest_commits(main, places)
    return [
        describe_worktree(main, place, newest)._replace(
            commits_behind=project.commits_between(place, places[0])
        )
        for place in places
    ]


def describe_worktree(main: Store, place: Registered, newest: Collection[str] = ()) -> WorktreeStatus:
    clone = main.sibling(place.path / CLONE)
    if not clone.is_set_up and main.root.is_relative_to(place.path):  # The store is in a subfolder.
        clone = main
    if is_unfinished(main, place.path):
        state = "unfinished"
    elif not clone.is_set_up:
        state = "no clone" if place.path.exists() else "missing"
    elif clone.state.conflicts:
        state = "conflict"
    elif _lacks(clone, newest):
        state = "behind" if is_published(clone) else "unsynced and behind"
    else:
        state = "synced" if is_published(clone) else "unsynced"
    return WorktreeStatus(name_of(main, place.path), place.path, place.branch, state)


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
    head, tracking = clone.head(), clone.git.ref(TRACKING)
    if not head or not tracking or capture(clone, head).tree != clone.git.tree_of(head):
        return False
    return clone.git.merge_base(head, tracking) == head
