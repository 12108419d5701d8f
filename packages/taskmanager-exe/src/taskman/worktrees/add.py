"""Making a git worktree of the project, with its own clone of the agent files."""

import os
from pathlib import Path

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from taskman.errors import NoStore, WorktreeProblem
from taskman.paths import CLONE, WORKTREES
from taskman.store.clone import Store, is_agent_file
from taskman.vcs.project_repo import Registered
from taskman.worktrees.checking_out import add_git_worktree, clear_unfinished
from taskman.worktrees.joining import join, project_store_of, top_of_checkout
from taskman.worktrees.listing import (
    WorktreeStatus,
    checkouts_of,
    describe_worktree,
    main_project,
    main_store,
    name_of,
)


def add_worktree(store: Store, name: str) -> WorktreeStatus:
    """`worktrees/NAME` on the branch of that name, which is made if need be."""
    main = main_store(store)
    project, path = main_project(main), _folder_of(main, name)
    clone = store.sibling(path / CLONE)
    with main.lock(main.private / "worktrees.lock", may_queue=True):
        clear_unfinished(main, project, path)
        worktrees = project.worktrees()
        if not any(each.commit for each in worktrees):
            raise WorktreeProblem(
                f"A worktree needs a git repository with a commit, and {project.folder} has none.",
                "Make the project's first commit, then try again.",
            )
        place = next((each for each in worktrees if each.path == path), None)
        if (clone.is_set_up and clone.head()) or (not place and path.exists() and any(path.iterdir())):
            raise WorktreeProblem(f"{path} exists already.", "Work there, or choose another name.")
        project.hide(path)
        if place and path.exists():  # An earlier try got this far, so there may be files in it.
            made = _equip(clone, main)
        else:
            branch = add_git_worktree(main, project, path, name)
            had_files = clone.root.exists()  # The project tracks them.
            join(clone, main)
            made = WorktreeStatus(name_of(main, path), path, branch, "unsynced" if had_files else "synced")
        return made._replace(uncommitted_plans=project.uncommitted_plans())


def equip_worktree(folder: Path, agent: str | None = None, *, call: Call | None = None) -> WorktreeStatus:
    """Give the worktree that holds `folder` a clone, or reconnect the one that it has."""
    top = top_of_checkout(Path(folder).resolve())
    clone = top and Store(top / CLONE, agent, call=call)
    main = clone and project_store_of(clone)
    if not clone or not main:
        raise NoStore(
            f"{folder} is not in a linked worktree of a project that has agent files.",
            "Run `taskman init` in the main checkout first. `taskman wt NAME` makes a new worktree.",
        )
    return _equip(clone, main)


def _equip(clone: Store, main: Store) -> WorktreeStatus:
    join(clone, main)
    folder = clone.root.parent
    place = next((each for each in checkouts_of(main) if each.path == folder), Registered(folder))
    return describe_worktree(main, place)


def _folder_of(main: Store, name: str) -> Path:
    if not name.strip() or not name.isprintable() or os.path.splitdrive(name)[0] or not is_agent_file(name):
        raise InvalidArgument(
            f"{name!r} cannot name a worktree.",
            f"Give a folder name to go under {WORKTREES}/, such as login.",
        )
    return (main.root.parent / WORKTREES / name).resolve()
