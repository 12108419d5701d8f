"""Finding the project's one store from a worktree, a jj workspace or a submodule, and joining it."""

from collections.abc import Iterator
from pathlib import Path

from planwork_core.discovery import find_checkout, find_upward, other_worktrees
from taskman.paths import CLONE, WORKTREES, relative_path
from taskman.store.clone import Store
from taskman.store.origin import OwnOrigin, origin_of
from taskman.syncing.protocol import sync
from taskman.vcs.project_repo import ProjectRepo
from taskman.worktrees.clones import add_line, make_clone, require_adoptable
from taskman.worktrees.listing import UNLISTED, main_store


def top_of_checkout(folder: Path) -> Path | None:
    """Also of a worktree that has moved, so that git no longer knows it."""
    tops = (each for each in (folder, *folder.parents) if (each / ".git").exists() or (each / ".jj").exists())
    return next((each for each in tops if each.name != CLONE), None)


def project_store_of(clone: Store) -> Store | None:
    """The store of the project that the checkout around `clone` belongs to, unless that is `clone`."""
    folder = clone.root.parent
    is_own_project = clone.is_set_up and clone.project == folder
    for root in _candidates(ProjectRepo(folder, clone.programs), upward=not is_own_project):
        if root.is_dir() and root != clone.root:
            found = clone.sibling(root)
            found = main_store(found) if found.is_set_up else found
            return None if found.root == clone.root else found
    return None


def _candidates(project: ProjectRepo, *, upward: bool) -> Iterator[Path]:
    """Where a store may lie: in the repository's other checkouts, then in the project around it."""
    folder, checkout = project.folder, find_checkout(project.folder)
    above = find_upward(CLONE, folder.parent)
    is_linked = (folder / ".git").is_file() and (checkout is None or checkout.name)
    if is_linked and above and folder.is_relative_to(above.path.parent / WORKTREES):
        yield above.path
    if checkout is None or checkout.root != folder:
        return
    others = other_worktrees(checkout) if checkout.name else []
    if checkout.name and (remembered := project.remembered_main()):
        yield remembered / CLONE
    yield from (each.root / CLONE for each in others)
    main = next((each for each in (checkout, *others) if each.is_git and not each.name), None)
    if upward and main and (outer := ProjectRepo(main.root, project.programs).superproject()):
        nearest = find_upward(CLONE, main.root.parent)
        if nearest and nearest.path.is_relative_to(outer):
            yield nearest.path
        yield from _candidates(ProjectRepo(outer, project.programs), upward=True)


def join(clone: Store, main: Store) -> None:
    attach(clone, main)
    sync(clone, "Take over the files found here", push=False)


def attach(clone: Store, main: Store, *, is_new_origin: bool = False) -> None:
    """Make it a clone that meets `main` at the same origin."""
    main.reload()
    require_adoptable(clone)
    origin, folder, project = origin_of(main), clone.root.parent, main.root.parent
    url = relative_path(origin.folder, clone.root) if isinstance(origin, OwnOrigin) else origin.url
    is_new_origin = is_new_origin or (clone.is_set_up and clone.git.origin_url != url)
    make_clone(clone, main, url, main.git.object_format, is_new_origin=is_new_origin)
    own, projects = find_checkout(folder), find_checkout(project)
    if own and projects and not (own.is_git and own.common_dir == projects.common_dir):
        add_line(main.private / UNLISTED, f"{relative_path(folder, main.root)}\n")
    nested = [folder] if folder.is_relative_to(project / WORKTREES) else []
    ProjectRepo(project, main.programs).hide(*nested)
