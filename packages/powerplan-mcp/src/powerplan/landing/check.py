"""Running the check on a commit, in a workspace that no agent has touched."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple

from planwork_core.wording import listed
from powerplan.landing.commits import Commits
from powerplan.storage.state_folder import short_hash
from powerplan.workspaces.project import Project
from powerplan.workspaces.saving import changed_files, stage
from powerplan.workspaces.workspace import Workspace

_MERGE_HOOK = "pre-merge-commit"
_MOST_PASSES = 100


class Verdict(NamedTuple):
    failure: str | None
    """As a sentence. None if it passed."""
    log: Path
    rewritten: str | None = None
    """The tree that passed, if the check has rewritten files and passed on those too."""


class Passes:
    """The trees that have passed this check, and the tracked files that it writes whatever the work."""

    def __init__(self, project: Project) -> None:
        self._folder = project.folder
        self._key = short_hash(json.dumps([project.settings.check, project.settings.setup]).encode().hex())
        self._lock = Lock()
        self.trees: list[str] = []
        self.outputs: list[str] = []
        with suppress(ValueError, TypeError, KeyError):
            self.trees, self.outputs = json.loads(self._folder.read("passes.json"))[self._key]

    def add(self, tree: str) -> None:
        self._store([*self.trees[-_MOST_PASSES:], tree])

    def forget(self, tree: str) -> None:
        self._store([each for each in self.trees if each != tree])

    def _store(self, trees: list[str]) -> None:
        with self._lock:
            self.trees = trees
            self._folder.overwrite("passes.json", json.dumps({self._key: [trees, self.outputs]}).encode())


class Check(NamedTuple):
    workspace: Workspace
    passes: Passes
    log: Path
    cancelled: Event
    meanwhile: Callable[[], None] | None = None

    def of_trunk(self, commit: str) -> Verdict:
        failure = self._once(commit, [], None)
        self.passes.outputs = changed_files(self.workspace)
        return Verdict(failure, self.log)

    def of_work(self, commit: str, trunk: str, files: Sequence[str]) -> Verdict:
        """`files` are those that the work has changed since the commit `trunk`."""
        if failure := self._once(commit, files, trunk):
            return Verdict(failure, self.log)
        changed = changed_files(self.workspace)
        if set(changed) - {*files, *self.passes.outputs}:
            # Only the untouched trunk can tell whether these are the check's own output.
            self.of_trunk(trunk)
            if failure := self._once(commit, files, trunk):
                return Verdict(failure, self.log)
            changed = changed_files(self.workspace)
        rewritten = [path for path in changed if path in files or path not in self.passes.outputs]
        if not rewritten:
            return Verdict(None, self.log)
        tree = stage(self.workspace, rewritten)
        mended = Commits(self.workspace.project).commit(tree, [commit], "Check again", lands=False)
        if failure := self._once(mended, files, trunk):
            return Verdict(failure, self.log)
        if restless := set(changed_files(self.workspace)) - set(self.passes.outputs):
            self.of_trunk(trunk)
            if restless := restless - set(self.passes.outputs):
                return Verdict(f"The check changes {listed(sorted(restless))} each time.", self.log)
        return Verdict(None, self.log, tree)

    def _once(self, commit: str, files: Sequence[str], trunk: str | None) -> str | None:
        workspace, project = self.workspace, self.workspace.project
        workspace.load(commit, needed=files)
        if failure := workspace.set_up(self.log, self.cancelled, self.meanwhile):
            return f"Set-up failed ({failure})."
        if trunk and project.has_hooks([_MERGE_HOOK]):
            workspace.git.run("update-ref", "--no-deref", "HEAD", trunk)
            hook = ["git", *project.hook_arguments(_MERGE_HOOK)]
            if failure := workspace.run(hook, self.log, self.cancelled, self.meanwhile):
                return f"The hook {_MERGE_HOOK} failed ({failure})."
            workspace.take_over(commit)
        if project.settings.check:
            failure = workspace.run(project.settings.check, self.log, self.cancelled, self.meanwhile)
        workspace.take_over(commit)
        return failure and f"The check failed ({failure})."


def has_anything_to_check(project: Project) -> bool:
    return bool(project.settings.check) or project.has_hooks([_MERGE_HOOK])
