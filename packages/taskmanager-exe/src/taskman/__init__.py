"""Agents' task files and memory, synced across worktrees.

    store = taskman.Store(project / ".agent-files", agent="ada")
    taskman.sync(store, "parser done")

Each name is imported when it is first used, since a hook starts this package after every edit.
"""

from importlib import import_module

__version__ = "1.0.0"

TYPE_CHECKING = False  # Importing `typing` would cost more than all else here.
if TYPE_CHECKING:
    from planwork_core.errors import InvalidArgument as InvalidArgument
    from planwork_core.errors import PlanworkError as PlanworkError
    from planwork_core.files import LockTimeout as LockTimeout
    from taskman.brief.resume import Brief as Brief
    from taskman.brief.resume import resume as resume
    from taskman.errors import Conflict as Conflict
    from taskman.errors import CredentialFound as CredentialFound
    from taskman.errors import CutShort as CutShort
    from taskman.errors import FilesInDoubt as FilesInDoubt
    from taskman.errors import MissingProgram as MissingProgram
    from taskman.errors import NoStore as NoStore
    from taskman.errors import NotFound as NotFound
    from taskman.errors import OriginProblem as OriginProblem
    from taskman.errors import ProgramFailed as ProgramFailed
    from taskman.errors import Rewound as Rewound
    from taskman.errors import StaleOverwrite as StaleOverwrite
    from taskman.errors import WorktreeProblem as WorktreeProblem
    from taskman.history.file import Content as Content
    from taskman.history.file import Diff as Diff
    from taskman.history.file import Restored as Restored
    from taskman.history.file import history_batch as history_batch
    from taskman.history.file import history_diffs as history_diffs
    from taskman.history.file import restore as restore
    from taskman.history.meanings import fetch_model as fetch_model
    from taskman.history.recall import Passage as Passage
    from taskman.history.recall import Recalled as Recalled
    from taskman.history.recall import recall as recall
    from taskman.history.search import Found as Found
    from taskman.history.search import Hit as Hit
    from taskman.history.search import history_search as history_search
    from taskman.remembering import Remembered as Remembered
    from taskman.remembering import remember as remember
    from taskman.store.clone import Store as Store
    from taskman.store.snapshots import Snapshot as Snapshot
    from taskman.store.snapshots import snapshot as snapshot
    from taskman.syncing.checkpoint import Checkpoint as Checkpoint
    from taskman.syncing.checkpoint import describe as describe
    from taskman.syncing.protocol import Synced as Synced
    from taskman.syncing.protocol import sync as sync
    from taskman.syncing.stale.notices import Undone as Undone
    from taskman.vcs.log import Revision as Revision
    from taskman.worktrees.add import add_worktree as add_worktree
    from taskman.worktrees.add import equip_worktree as equip_worktree
    from taskman.worktrees.init import Initialised as Initialised
    from taskman.worktrees.init import init as init
    from taskman.worktrees.listing import Worktree as Worktree
    from taskman.worktrees.listing import list_worktrees as list_worktrees
    from taskman.worktrees.places import prune_worktrees as prune_worktrees
    from taskman.worktrees.remove import Removed as Removed
    from taskman.worktrees.remove import remove_worktree as remove_worktree

_EXPORTS = {
    "planwork_core.errors": ["InvalidArgument", "PlanworkError"],
    "planwork_core.files": ["LockTimeout"],
    "taskman.brief.resume": ["Brief", "resume"],
    "taskman.errors": [
        "Conflict",
        "CredentialFound",
        "CutShort",
        "FilesInDoubt",
        "MissingProgram",
        "NoStore",
        "NotFound",
        "OriginProblem",
        "ProgramFailed",
        "Rewound",
        "StaleOverwrite",
        "WorktreeProblem",
    ],
    "taskman.history.file": ["Content", "Diff", "Restored", "history_batch", "history_diffs", "restore"],
    "taskman.history.meanings": ["fetch_model"],
    "taskman.history.recall": ["Passage", "Recalled", "recall"],
    "taskman.history.search": ["Found", "Hit", "history_search"],
    "taskman.remembering": ["Remembered", "remember"],
    "taskman.store.clone": ["Store"],
    "taskman.store.snapshots": ["Snapshot", "snapshot"],
    "taskman.syncing.checkpoint": ["Checkpoint", "describe"],
    "taskman.syncing.protocol": ["Synced", "sync"],
    "taskman.syncing.stale.notices": ["Undone"],
    "taskman.vcs.log": ["Revision"],
    "taskman.worktrees.init": ["Initialised", "init"],
    "taskman.worktrees.add": ["add_worktree", "equip_worktree"],
    "taskman.worktrees.listing": ["Worktree", "list_worktrees"],
    "taskman.worktrees.places": ["prune_worktrees"],
    "taskman.worktrees.remove": ["Removed", "remove_worktree"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'taskman' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
