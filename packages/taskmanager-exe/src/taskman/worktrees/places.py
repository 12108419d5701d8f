"""Where the project's checkouts are, and what they are called."""

from pathlib import Path

from taskman.paths import CLONE, WORKTREES
from taskman.store.clone import Store
from taskman.vcs.project_repo import ProjectRepo, Registered

UNLISTED = "unlisted-clones"
"""A file with a line for each checkout that has a clone, and that git does not list as a worktree."""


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
