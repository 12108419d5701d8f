"""Where a front was started, and where its client is working."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from planwork_core.agents import AGENT_VARIABLE
from planwork_core.discovery.checkouts import find_checkout
from planwork_core.discovery.upward import Location, find_upward, is_home_or_above
from planwork_core.errors import InvalidArgument

WORKSPACE_VARIABLE = "PLANWORK_WORKSPACE"
"""Set by an entry for a client that can fill in its open folder."""

_NAME_IT = "Pass the project's full path in the call."


class Surroundings(NamedTuple):
    """What a front knows about where it was started. Libraries are handed this and read none of it."""

    cwd: Path
    setting: str | None = None
    """The path from the tool's flag or environment variable."""
    client_project: str | None = None
    agent: str | None = None
    open_folders: tuple[Path, ...] = ()
    """The client's, if `cwd` is in none of them. They then count instead of `client_project`."""
    is_adrift: bool = False
    """A server that its client started in the home folder or the like, so `cwd` says nothing."""

    @classmethod
    def of_process(cls, variable: str, flag: str | None = None) -> Surroundings:
        setting = flag or os.environ.get(variable)
        workspace = os.path.expanduser(os.environ.get(WORKSPACE_VARIABLE, ""))
        # With no folder open, or in another client that reads the same entry, it is not filled in.
        project = workspace if os.path.isabs(workspace) else os.environ.get("CLAUDE_PROJECT_DIR")
        return cls(Path.cwd(), setting, project, os.environ.get(AGENT_VARIABLE))

    def for_client(self, roots: Sequence[Path]) -> Surroundings:
        """A server's surroundings for one call, given the folders that its client has open now."""
        if roots and (entered := self._entered_checkout(roots)):
            return self._replace(cwd=entered, client_project=None)
        if self._is_inside(roots):
            return self
        here = self._replace(open_folders=tuple(roots))
        if not is_home_or_above(self.cwd):
            return here
        if len(projects := here._client_folders()) == 1:
            return self._replace(cwd=projects[0], client_project=None)
        return here._replace(is_adrift=True)

    def named(self, argument: str | None) -> Path | None:
        """The path that the call names, else the one that the setting names, made absolute."""
        for path in (argument, self.setting):
            if path and path.strip():
                return self._absolute(os.path.expanduser(path))
        return None

    def search(self, name: str) -> Location | None:
        """The nearest `name` upward from the working directory, else from the client's folders."""
        projects = self._client_folders()
        started_nowhere = bool(projects) and is_home_or_above(self.cwd)
        if not started_nowhere and (found := find_upward(name, self.cwd)):
            return found
        candidates = {each.path: each for project in projects if (each := find_upward(name, project))}
        if len(candidates) > 1:
            raise InvalidArgument(f"The open folders have several: {_listed(list(candidates))}.", _NAME_IT)
        return next(iter(candidates.values()), None)

    def folder_for_new(self, name: str) -> Path:
        """Where `name` is created if no path is named: never in the home folder."""
        folder = self.cwd
        projects = self._client_folders()
        if projects and not self._is_in_a_project(name):
            if len(projects) > 1:
                raise InvalidArgument(f"Several folders are open: {_listed(projects)}.", _NAME_IT)
            folder = projects[0]
        if is_home_or_above(folder):
            raise InvalidArgument(
                f"{folder} is not a project, so {name} is not created there unless it is named.",
                "Work in the project's folder, or pass its full path.",
            )
        return folder

    def _client_folders(self) -> Sequence[Path]:
        if self.open_folders or not self.client_project:
            return self.open_folders
        return [self.cwd / self.client_project]

    def _is_inside(self, folders: Sequence[Path]) -> bool:
        return any(map(self.cwd.is_relative_to, folders))

    def _is_in_a_project(self, name: str) -> bool:
        """Desktop clients start servers outside the project."""
        if is_home_or_above(self.cwd):
            return False
        if self._is_inside(self._client_folders()):
            return True
        return (self.cwd / name).exists() or find_checkout(self.cwd) is not None

    def _absolute(self, path: str) -> Path:
        absolute = self.cwd / path
        if self.is_adrift and not os.path.isabs(path) and (absolute == self.cwd or not absolute.exists()):
            raise InvalidArgument(
                f"This server runs in {self.cwd}, not in a project, so it cannot place {path!r}.", _NAME_IT
            )
        return absolute

    def _entered_checkout(self, roots: Sequence[Path]) -> Path | None:
        """Where the client is, if it has moved to another checkout of the repository since we started."""
        root = roots[0]
        if root == self.cwd:
            return None
        theirs = find_checkout(root)
        if theirs is None:
            return None
        ours = find_checkout(self.cwd)
        if ours is None or ours.common_dir != theirs.common_dir or ours.name == theirs.name:
            return None
        started_by_the_client = self.client_project and Path(self.client_project).resolve() == self.cwd
        if not started_by_the_client and (ours.name or self._is_inside(roots)):
            return None  # The entry's own `cwd` chose this checkout.
        same_subfolder = theirs.root / self.cwd.relative_to(ours.root)
        return same_subfolder if same_subfolder.is_relative_to(root) and same_subfolder.is_dir() else root


def _listed(paths: Sequence[Path]) -> str:
    return ", ".join(map(str, paths))
