"""Looking for a name in a folder and in those above it."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class Location(NamedTuple):
    path: Path
    left_worktree: Path | None = None
    """The git worktree that the walk left to reach `path`. Fronts must pass `notice` on."""

    @property
    def notice(self) -> str | None:
        if self.left_worktree is None:
            return None
        return f"The worktree {self.left_worktree} has no {self.path.name}; this is {self.path}, outside it."


def find_upward(name: str, start: Path) -> Location | None:
    """The nearest file or folder called `name` in `start` or above it.

    What lies in the home folder does not count for a repository below it.
    """
    passed: list[str] = []
    for folder in folder_and_parents(start):
        path = os.path.join(folder, name)
        if not os.path.exists(path):
            passed.append(folder)
            continue
        if path in passed:
            return Location(Path(path))  # The walk began inside it, so its own repository was not left.
        if any(map(_is_top_of_a_checkout, passed)) and is_home_or_above(folder):
            return None
        worktrees = (Path(each) for each in passed if os.path.isfile(os.path.join(each, ".git")))
        return Location(Path(path), next(worktrees, None))
    return None


def is_home_or_above(folder: str | Path) -> bool:
    """Such a folder is where a client starts when it has no project. A drive's root counts too."""
    return _is_at_or_above(str(folder), os.path.expanduser("~"))


@lru_cache(maxsize=64)  # A server asks on every call.
def _is_at_or_above(folder: str, home: str) -> bool:
    real = Path(os.path.realpath(folder))
    return real == real.parent or Path(os.path.realpath(home)).is_relative_to(real)


def folder_and_parents(start: Path) -> list[str]:
    # Strings, not Paths: this runs on every call of every server.
    folders = [os.path.abspath(start)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _is_top_of_a_checkout(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git")) or os.path.exists(os.path.join(folder, ".jj"))
