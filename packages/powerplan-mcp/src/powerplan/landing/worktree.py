"""A worker's or a person's checkout, which a landing changes through git."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

from planwork_core.discovery import Checkout
from planwork_core.git import Answer, Git, refs
from planwork_core.git.paths import literal
from planwork_core.secret_files import is_secret
from planwork_core.wording import listed
from powerplan.errors import GitProblem, MergeConflict, Uncommitted
from powerplan.storage.plan_file import PlanFile
from powerplan.workspaces.project import Project

_CONFLICT = re.compile(rb"(?m)^(?:<{7}|>{7}) ")
_BEGUN = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_MERGE_DRIVER = "merge.powerplan.driver=git merge-file %A %O %B; exit 1"
"""Plans are merged in this process afterwards, which saves starting another."""
_INDEX_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 0)
_MOST_NAMED = 20
_PLAN_MESSAGE = "chore: update the plan"


class UncommittedFiles(NamedTuple):
    """By path."""

    work: list[str]
    has_plan: bool
    unmerged: list[str]
    left_out: list[str]
    """New files with the names of secrets, and other repositories."""


class Worktree:
    def __init__(self, project: Project, checkout: Checkout, cancelled: Event | None = None) -> None:
        """Pass `cancelled` only for what may be cut off, such as a commit with its hooks."""
        self.checkout = checkout
        self.file = PlanFile(project.folder.copy_in(checkout), None, project.file.session)
        self.plan_path = project.plan_path
        self.project = project
        self.cancelled = cancelled

    @property
    def git(self) -> Git:
        hooks = self.project.hook_config
        git = self.project.git.at(self.checkout.root, config=[_MERGE_DRIVER, *hooks])
        git.locks, git.cancelled = self.project.locks, self.cancelled
        return git

    def attempt(self, *arguments: str, feed: bytes = b"") -> Answer:
        """Run git, and try again briefly if an editor holds the index."""
        for pause in _INDEX_PAUSES:
            result = self.git.attempt(*arguments, feed=feed)
            if not (result.status and "index.lock" in result.errors):
                break
            time.sleep(pause)
        return result

    def run(self, *arguments: str, feed: bytes = b"") -> str:
        return self.attempt(*arguments, feed=feed).checked(arguments[0]).text

    def merge(self, *arguments: str) -> Answer:
        """Without the options that the person has set for merges of their own."""
        plain = ("-c", f"branch.{refs.head_of(self.checkout).branch}.mergeOptions=")
        options = ("-q", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
        return self.attempt(*plain, "merge", *options, *arguments)

    @property
    def head(self) -> str:
        commit = refs.head_of(self.checkout).commit
        if commit is None:
            raise GitProblem(f"{self.checkout.root} has no commit yet.", "Make the first one with git.")
        return commit

    @property
    def is_merging(self) -> bool:
        return (self.checkout.git_dir / "MERGE_HEAD").exists()

    @property
    def under_way(self) -> str | None:
        """What git is in the middle of."""
        if any((self.checkout.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply")):
            return "rebase"
        begun = (name for ref, name in _BEGUN.items() if refs.has_own(self.checkout, ref))
        return next(begun, "merge" if self.is_merging else None)

    def changes(self) -> UncommittedFiles:
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
        result = self.attempt("status", *options)
        result.checked("status")
        states = {each[3:]: each[:2] for each in os.fsdecode(result.output).split("\0") if each}
        unmerged = [path for path, state in states.items() if "U" in state or state in ("AA", "DD")]
        has_plan = states.pop(self.plan_path, None) is not None
        # What a merge adds was committed by somebody.
        new = ("??",) if self.is_merging else ("??", "A ", "AM", " A")
        left_out = [
            path for path, state in states.items() if state in new and (is_secret(path) or path.endswith("/"))
        ]
        return UncommittedFiles(
            [path for path in states if path not in left_out], has_plan, unmerged, left_out
        )

    def stage(self, changes: UncommittedFiles) -> None:
        sparse = ["--sparse"] if self.project.settings.is_on("core.sparsecheckout") else []
        if changes.left_out:
            self.run("rm", "-qrf", "--cached", "--ignore-unmatch", "--", *map(literal, changes.left_out))
        self.run(
            "add", "--all", *sparse, "--", ".", *(f":(exclude,literal){path}" for path in changes.left_out)
        )

    def save(self, changes: UncommittedFiles, message: str | None) -> None:
        """Commit all that may be. A merge that was left with conflicts is concluded."""
        if (busy := self.under_way) and busy != "merge":
            raise GitProblem(f"A {busy} is under way here.", "Finish or abort it first.")
        if unresolved := [path for path in changes.unmerged if _has_markers(self.checkout.root / path)]:
            raise conflict(unresolved)
        if changes.work and not (message or self.is_merging):
            raise Uncommitted(
                f"These are not committed: {listed(changes.work)}.",
                "Pass message to commit them.",
                files=changes.work[:_MOST_NAMED],
            )
        if changes.work or changes.has_plan or changes.left_out or self.is_merging:
            self.stage(changes)
        if changes.work and message:
            self.commit(message)
        elif self.is_merging:
            self.conclude_merge()
        elif changes.has_plan:
            self.commit(_PLAN_MESSAGE, fallback=message)
        left_out = [literal(path) for path in changes.left_out]
        if left_out and self.run("ls-files", "--", *left_out):  # A hook has run `git add --all`.
            self.run("rm", "-qrf", "--cached", "--ignore-unmatch", "--", *left_out)
            self.run("commit", "-q", "--amend", "--no-edit", "--no-verify", "--allow-empty")

    def commit(self, message: str, *, fallback: str | None = None) -> None:
        """`fallback` is the user's message, in case a hook refuses ours."""
        command = ("commit", "-q", "--allow-empty", "--file=-")
        staged = self.run("write-tree")
        result = self.attempt(*command, feed=message.encode())
        if result.status:
            self.run("add", "--update")  # What a hook has mended.
            if self.run("write-tree") != staged:
                result = self.attempt(*command, feed=message.encode())
        if result.status and fallback:
            result = self.attempt(*command, feed=fallback.encode())
        result.checked("commit")

    def conclude_merge(self) -> None:
        self.run("commit", "-q", "--no-edit", "--cleanup=strip")


def _has_markers(file: Path) -> bool:
    with suppress(OSError):
        return bool(_CONFLICT.search(file.read_bytes()))
    return False


def conflict(paths: list[str]) -> MergeConflict:
    return MergeConflict(
        f"The trunk conflicts with your work in {listed(paths)}.",
        "It is merged in, with conflict markers. Make those files right, then call land_task again.",
        files=paths[:_MOST_NAMED],
    )
