"""Taking over what the original taskman programs left."""

from pathlib import Path

from planwork_core.files import remove_tree
from taskman.errors import Conflict, NoStore
from taskman.store.clone import Store

MAKING_JJ = "making-jj"
"""While this file exists, the clone's `.jj` is ours and unfinished."""


def require_adoptable(store: Store) -> None:
    """Refuse, before anything is changed, what `make_clone` cannot take over whole."""
    if store.root.exists() and not store.root.is_dir():
        raise NoStore(f"{store.root} is a file.", "Rename it, then try again.")
    if store.is_set_up or not (store.root / ".jj").exists() or (store.private / MAKING_JJ).exists():
        return
    if not store.jj.shared_repository() and not (store.root / ".git").is_dir():
        raise NoStore(
            f"{store.root} is a jj repository that is not colocated with git. Nothing was changed.",
            "Run `jj git colocation enable` in it, then `taskman init` again.",
        )
    if not store.jj.shared_repository() and not store.jj.is_installed():
        return  # git has its checkpoints, and the files hold the rest.
    working_copy = store.jj.working_copy()
    if working_copy.conflicted or working_copy.stale:
        raise Conflict(
            f"jj has a conflict or a stale working copy in {store.root}. Nothing was changed.",
            "Run `jj status` there and do as it says, then `taskman init` again.",
        )


def leave_shared_repository(store: Store) -> tuple[Path, str] | None:
    """taskmanager-exe 0.6 gave each worktree a workspace of the main store's repository.

    Gives that repository, and the workspace's last checkpoint there. The files stay.
    """
    repository = store.jj.shared_repository()
    if repository is None:
        return None
    commit = store.jj.log("latest(@-)", "self.commit_id()")
    store.jj.run("workspace", "forget")
    remove_tree(store.root / ".jj")
    (store.root / ".git").unlink(missing_ok=True)
    return repository, commit
