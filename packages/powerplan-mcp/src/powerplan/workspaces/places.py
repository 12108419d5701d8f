"""Where workspaces lie, and their ports. Inside the checkout, Node and cargo would find its files."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from platformdirs import user_cache_path

from planwork_core.discovery import Checkout
from planwork_core.files import locked, remove_tree
from powerplan.storage.state_folder import short_hash

UNSAVED_SUFFIX = ".unsaved"
"""Of a file beside a workspace that may hold the only copy of an agent's work."""

_OWNER = "repository"
_FIRST_PORT = 21000
_PORTS_EACH = 10
_UNSAVED_SECONDS = 90 * 24 * 3600


def cache_folder() -> Path:
    return user_cache_path("powerplan", appauthor=False)


def workspaces_folder(checkout: Checkout) -> Path:
    """Of one repository. Making it clears away those of repositories that have gone."""
    owner = str(checkout.common_dir)
    folder = cache_folder() / "workspaces" / short_hash(owner)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(folder.parent / "lock"):
        (folder / _OWNER).write_bytes(os.fsencode(owner))
        for other in folder.parent.iterdir():
            with suppress(OSError):
                if _is_orphan(other):
                    remove_tree(other)
    return folder.resolve()


def _is_orphan(folder: Path) -> bool:
    """The repository may only have been moved, or lie on a drive that is not mounted now."""
    if os.path.exists((folder / _OWNER).read_bytes()):
        return False
    marks = folder.glob(f"*{UNSAVED_SUFFIX}")
    return all(time.time() - mark.stat().st_mtime > _UNSAVED_SECONDS for mark in marks)


def discard(folder: Path, spare: Path) -> None:
    """Even if it is read-only. What another user owns, as from a container, is moved into `spare`."""
    remove_tree(folder, ignore_errors=True)
    if folder.is_symlink() or not folder.is_dir():
        return
    _open_up(folder)
    remove_tree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.rename(spare / f"unremovable-{os.urandom(4).hex()}")


def _open_up(folder: Path) -> None:
    with suppress(OSError):
        folder.chmod(0o700)
    with suppress(OSError):
        for each in folder.iterdir():
            if each.is_dir() and not each.is_symlink():
                _open_up(each)


def first_port(workspace: Path) -> int:
    """Of ten that no other workspace has. The workspace must exist."""
    folder = workspace.parents[1] / "ports" if workspace.parents[1].name == "workspaces" else workspace.parent
    folder.mkdir(exist_ok=True)
    with locked(folder / "lock"):
        owners = {int(each.stem): os.fsdecode(each.read_bytes()) for each in folder.glob("*.port")}
        own = [port for port, owner in owners.items() if owner == str(workspace)]
        free = (port for port in count(_FIRST_PORT, _PORTS_EACH) if not os.path.exists(owners.get(port, "")))
        port = own[0] if own else next(free)
        (folder / f"{port}.port").write_bytes(os.fsencode(workspace))
    return port
