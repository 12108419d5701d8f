"""After `git init`: bringing the local state from beside the plan into the git folder."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from planwork_core.files import locked, remove_tree
from planwork_core.git import Git
from powerplan.storage.state_folder import StateFolder

_LEFT_BEHIND = ("format", "lock", "staged")
_LOCK_SECONDS = 60


def move_in(folder: StateFolder) -> None:
    """Fill a locked folder that has no state. The format is copied last, so a kill loses nothing."""
    old = _state_beside_plan(folder)
    if old is None:
        return
    place = Path(old.path)
    with locked(place / "lock", _LOCK_SECONDS):
        for file in place.iterdir():
            if file.is_file() and file.name not in _LEFT_BEHIND:
                folder.write(file.name, file.read_bytes())
        folder.write("format", old.read("format"))
    folder.read_format()
    remove_tree(place, ignore_errors=True)
    with suppress(OSError):  # Other plans may have theirs in it.
        place.parent.rmdir()


def _state_beside_plan(folder: StateFolder) -> StateFolder | None:
    """Look for one in every checkout, since the first call may come from a new worktree."""
    if folder.checkout is None:
        return None
    for checkout in (folder.checkout, *folder.other_checkouts()):
        old = StateFolder(Path(folder.copy_in(checkout)), beside_plan=True)
        if not checkout.is_git:
            # Format 1 kept a state in each jj workspace, and `migration` joins those.
            is_ours = old.check_format() > 1
        else:
            # One that came with the repository was written by somebody else.
            is_ours = bool(old.check_format()) and not Git.of(checkout).run("ls-files", "--", old.path)
        if is_ours:
            return old
    return None
