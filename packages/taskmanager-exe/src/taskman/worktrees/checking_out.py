"""`git worktree add`, such that what a kill leaves neither blocks the next try nor passes for a worktree."""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from planwork_core.discovery import find_checkout
from planwork_core.files import locked, remove_tree
from taskman.paths import relative_path
from taskman.store.clone import Store
from taskman.vcs.project_repo import ProjectRepo
from taskman.vcs.repository import clear_abandoned_locks


def add_git_worktree(main: Store, project: ProjectRepo, path: Path, name: str) -> str:
    """Gives its branch."""
    branch = re.sub(r"[\s~^:?*\[\\]+|\.{2,}|@\{|/\.|\.lock\b", "-", name).strip("-.") or "worktree"
    known = project.git("for-each-ref", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    where = ("--", str(path), branch) if known else ("-b", branch, "--", str(path))
    main.programs.call.step_aside()
    mark = _mark(main, path)
    # git inherits this lock, so that the next try can wait for a git that has outlived us.
    try:
        with locked(mark) as descriptor:
            os.write(descriptor, os.fsencode(branch))
            hint = "Try again, or run `taskman wt-prune`."
            project.git("worktree", "add", "--quiet", *where, hint=hint, locks=[descriptor])
    finally:
        if _is_checked_out(path) or not path.exists():
            mark.unlink(missing_ok=True)
    return branch


def is_unfinished(main: Store, path: Path) -> bool:
    return _mark(main, path).exists() and not _is_checked_out(path)


def clear_unfinished(main: Store, project: ProjectRepo, path: Path) -> None:
    """A half-made folder is set aside and not deleted, since someone may have worked in it."""
    mark, repository = _mark(main, path), find_checkout(project.folder)
    if not mark.exists() or not repository:
        return
    with locked(mark, main.programs.time_limit):
        is_checked_out = _is_checked_out(path)
    if not is_checked_out:
        branch = os.fsdecode(mark.read_bytes())
        clear_abandoned_locks(repository.common_dir, f"refs/heads/{branch}")
        if path.exists() and any(path.iterdir()):
            from shutil import move  # Slow to load, and seldom needed.

            move(path, shelf_for(main, path))
        for record in _records_of(repository.common_dir, path):
            remove_tree(record)
    mark.unlink()


def shelf_for(main: Store, path: Path) -> Path:
    """A new name under which to keep what a worktree held."""
    (main.private / "removed").mkdir(exist_ok=True)
    return main.private / "removed" / f"{path.name}-{os.urandom(3).hex()}"


def _mark(main: Store, path: Path) -> Path:
    name = os.fsencode(relative_path(path, main.root))
    return main.private / f"making-worktree-{zlib.crc32(name):08x}"


def _is_checked_out(path: Path) -> bool:
    """git keeps a worktree locked while it makes it, and writes the index last."""
    checkout = find_checkout(path)
    if not checkout or checkout.root != path:
        return False
    return (checkout.git_dir / "index").exists() and not (checkout.git_dir / "locked").exists()


def _records_of(common_dir: Path, path: Path) -> list[Path]:
    """git's own folders about this worktree, if they are still locked. git cannot read a half-written one."""
    records = []
    for lock in common_dir.glob("worktrees/*/locked"):
        with suppress(FileNotFoundError):
            named = os.fsdecode((lock.parent / "gitdir").read_bytes()).strip()
            if (lock.parent / named).resolve() == path / ".git":
                records.append(lock.parent)
    return records
