"""Finding the project that a call is about."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from planwork_core.agents import AGENT_VARIABLE


class Found(NamedTuple):
    path: Path
    left_worktree: Path | None = None
    """The git worktree that the walk left to reach `path`. Fronts must pass `notice` on."""

    @property
    def notice(self) -> str | None:
        if self.left_worktree is None:
            return None
        return f"The worktree {self.left_worktree} has no {self.path.name}; this is {self.path}, outside it."


class Surroundings(NamedTuple):
    """What a front knows about where it was started. Libraries are handed this and read none of it."""

    cwd: Path
    setting: str | None = None
    """The path from the tool's flag or environment variable."""
    client_project: str | None = None
    agent: str | None = None

    @classmethod
    def of_process(cls, variable: str, flag: str | None = None) -> Surroundings:
        setting = flag or os.environ.get(variable)
        return cls(Path.cwd(), setting, os.environ.get("CLAUDE_PROJECT_DIR"), os.environ.get(AGENT_VARIABLE))

    def named(self, argument: str | None) -> Path | None:
        """The path that the call names, else the one that the setting names, made absolute."""
        for path in (argument, self.setting):
            if path and path.strip():
                return self.cwd / os.path.expanduser(path)
        return None

    def search(self, name: str) -> Found | None:
        """The nearest `name` upward from the working directory, else from the client's project."""
        found = find_upward(name, self.cwd)
        if found is None and self.client_project:
            return find_upward(name, self.cwd / self.client_project)
        return found


class Checkout(NamedTuple):
    root: Path
    git_dir: Path
    common_dir: Path
    """Shared by all worktrees of the repository."""


def find_upward(name: str, start: Path) -> Found | None:
    """The nearest file or folder called `name` in `start` or above it."""
    left_worktree = None
    for folder in _folder_and_parents(start):
        if os.path.exists(os.path.join(folder, name)):
            return Found(Path(folder, name), left_worktree)
        if left_worktree is None and os.path.isfile(os.path.join(folder, ".git")):
            left_worktree = Path(folder)
    return None


def find_checkout(start: Path) -> Checkout | None:
    """The git checkout that holds `start`. Reads the pointer files, since starting git is slow."""
    found = find_upward(".git", start)
    if found is None:
        return None
    root = found.path.parent
    git_dir = _follow(found.path, "gitdir:") if found.path.is_file() else found.path
    if not git_dir.is_dir():
        return None
    common_pointer = git_dir / "commondir"
    return Checkout(root, git_dir, _follow(common_pointer) if common_pointer.is_file() else git_dir)


def _follow(pointer: Path, prefix: str = "") -> Path:
    return (pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix(prefix).strip()).resolve()


def _folder_and_parents(start: Path) -> list[str]:
    # Strings, not Paths: this runs on every call of every server.
    folders = [os.path.abspath(start)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
