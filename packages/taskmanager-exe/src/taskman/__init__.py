"""Agents' task files and memory under jj, synced across worktrees.

    store = taskman.Store(project / ".agent-files", agent="ada")
    taskman.sync(store, "parser done")

Each name is imported when it is first used, since a hook starts this package after every edit.
"""

from importlib import import_module

__version__ = "0.1.0"

TYPE_CHECKING = False  # Importing `typing` would cost more than all else here.
if TYPE_CHECKING:
    from taskman.briefing import resume as resume
    from taskman.checkpoints import describe as describe
    from taskman.creation import init as init
    from taskman.history import history_batch as history_batch
    from taskman.history import history_diffs as history_diffs
    from taskman.history import restore as restore
    from taskman.removal import remove_worktree as remove_worktree
    from taskman.search import history_search as history_search
    from taskman.snapshots import snapshot as snapshot
    from taskman.store import Store as Store
    from taskman.syncing import sync as sync
    from taskman.worktrees import add_worktree as add_worktree
    from taskman.worktrees import equip_worktree as equip_worktree
    from taskman.worktrees import list_worktrees as list_worktrees
    from taskman.worktrees import prune_worktrees as prune_worktrees

_MODULES = {
    "Store": "store",
    "add_worktree": "worktrees",
    "describe": "checkpoints",
    "equip_worktree": "worktrees",
    "history_batch": "history",
    "history_diffs": "history",
    "history_search": "search",
    "init": "creation",
    "list_worktrees": "worktrees",
    "prune_worktrees": "worktrees",
    "remove_worktree": "removal",
    "restore": "history",
    "resume": "briefing",
    "snapshot": "snapshots",
    "sync": "syncing",
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'taskman' has no attribute {name!r}")
        return getattr(import_module(f"taskman.{_MODULES[name]}"), name)
