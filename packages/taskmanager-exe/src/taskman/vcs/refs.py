"""Reading and setting refs in git's own files, under git's own locks, without starting it."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from planwork_core.files import when_free

ABANDONED_LOCK_SECONDS = 1.5


def read_ref(git_dir: Path, name: str) -> str | None:
    """The commit that a ref names."""
    try:
        text = os.fsdecode(when_free((git_dir / name).read_bytes, git_dir / name)).strip()
    except (FileNotFoundError, NotADirectoryError):
        return _packed(git_dir).get(name)
    if text.startswith("ref:"):
        return read_ref(git_dir, text.removeprefix("ref:").strip())
    return text or None


def commits_under(git_dir: Path, *prefixes: str) -> list[str]:
    """Those of all refs in these folders, such as `refs/taskman`."""
    # Loose ones first: git packs a ref before it deletes its file.
    loose = {
        name: read_ref(git_dir, name)
        for prefix in prefixes
        for folder, _, files in os.walk(git_dir / prefix)
        for name in (Path(folder, file).relative_to(git_dir).as_posix() for file in files)
        if not name.endswith(".lock")
    }
    folders = tuple(f"{prefix}/" for prefix in prefixes)
    packed = {name: commit for name, commit in _packed(git_dir).items() if name.startswith(folders)}
    return sorted({commit for commit in (packed | loose).values() if commit})


def write_ref(git_dir: Path, name: str, commit: str) -> None:
    """HEAD is detached by this."""
    target, lock = git_dir / name, git_dir / f"{name}.lock"
    target.parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned_locks(git_dir, name)
    with open(lock, "xb") as file:
        file.write(f"{commit}\n".encode())
    when_free(lambda: os.replace(lock, target), target)


def clear_abandoned_locks(git_dir: Path, *names: str, seconds: float = ABANDONED_LOCK_SECONDS) -> None:
    """Remove what a killed git or jj left. A live one holds such a file for milliseconds."""
    for name in names:
        lock = os.path.join(git_dir, f"{name}.lock")
        with suppress(FileNotFoundError):
            while abs(time.time() - os.stat(lock).st_mtime) < seconds:
                time.sleep(0.005)
            os.unlink(lock)


def _packed(git_dir: Path) -> dict[str, str]:
    try:
        rows = os.fsdecode((git_dir / "packed-refs").read_bytes()).splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    pairs = (row.partition(" ") for row in rows if not row.startswith(("#", "^")))
    return {name: commit for commit, _, name in pairs}
