"""Agents' task files and memory under jj, synced across worktrees.

    store = taskman.Store(project / ".agent-files", agent="ada")
    taskman.sync(store, "parser done")

Each name is imported when it is first used, since a hook starts this package after every edit.
"""

from importlib import import_module

__version__ = "0.1.0"

TYPE_CHECKING = False  # Importing `typing` would cost more than all else here.
if TYPE_CHECKING:
    from taskman.brief.resume import resume as resume
    from taskman.history.file import history_batch as history_batch
    from taskman.history.file import history_diffs as history_diffs
    from taskman.history.file import restore as restore
    from taskman.history.search import history_search as history_search
    from taskman.store.clone import Store as Store
    from taskman.store.snapshots import snapshot as snapshot
    from taskman.syncing.checkpoint import describe as describe
    from taskman.syncing.protocol import sync as sync
    from taskman.worktrees.init import init as init
    from taskman.worktrees.manage import add_worktree as add_worktree
    from taskman.worktrees.manage import equip_worktree as equip_worktree
    from taskman.worktrees.manage import list_worktrees as list_worktrees
    from taskman.worktrees.manage import prune_worktrees as prune_worktrees
    from taskman.worktrees.remove import remove_worktree as remove_worktree

_MODULES = {
    "Store": "store.clone",
    "add_worktree": "worktrees.manage",
    "describe": "syncing.checkpoint",
    "equip_worktree": "worktrees.manage",
    "history_batch": "history.file",
    "history_diffs": "history.file",
    "history_search": "history.search",
    "init": "worktrees.init",
    "list_worktrees": "worktrees.manage",
    "prune_worktrees": "worktrees.manage",
    "remove_worktree": "worktrees.remove",
    "restore": "history.file",
    "resume": "brief.resume",
    "snapshot": "store.snapshots",
    "sync": "syncing.protocol",
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'taskman' has no attribute {name!r}")
        return getattr(import_module(f"taskman.{_MODULES[name]}"), name)
