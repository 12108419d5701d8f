"""Copying the ignored files that `.worktreeinclude` names."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from powerplan.workspaces.project import Project


def stale_folders(project: Project, root: Path) -> list[str]:
    """Those whose copy differs from the checkout's."""
    folders = (path for path in project.included_paths if (project.root / path).is_dir())
    return [path for path in folders if _listing(project.root / path) != _listing(root / path)]


def copy_included(project: Project, root: Path, stale: Collection[str]) -> None:
    """A file is copied anew each time. A folder may be large, and is copied only if missing or stale."""
    for path in project.included_paths:
        source, target = project.root / path, root / path
        if source.is_dir() and (path in stale or not target.exists()):
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        elif source.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy2(source, target)


def _listing(folder: Path) -> set[tuple[Path, int, int]]:
    files = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    statuses = {each.relative_to(folder): each.lstat() for each in files}
    return {(path, status.st_size, status.st_mtime_ns) for path, status in statuses.items()}
