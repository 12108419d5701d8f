"""A checkout that a landing changes through git."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from planwork_core.git import Answer, Git, refs
from planwork_core.secret_files import is_secret
from powerplan.errors import GitProblem, MergeConflict, Uncommitted
from powerplan.landing.settings import Settings, read_settings
from powerplan.storage.plan_file import PlanFile

_CONFLICT = re.compile(rb"(?m)^(?:<{7}|>{7}) ")
_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_CONFIG = (
    # Upkeep in the background would keep the queue's lock.
    "gc.auto=0",
    "maintenance.auto=false",
    # Plans are merged in this process afterwards, which saves starting another.
    "merge.powerplan.driver=git merge-file %A %O %B; exit 1",
)
_INDEX_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 0)
_MOST_NAMED = 20
_PLAN_MESSAGE = "chore: update the plan"


class Changes(NamedTuple):
    """What is not committed, by path."""

    work: list[str]
    has_plan: bool
    unmerged: list[str]
    left_out: list[str]
    """New files with the names of secrets, and other repositories."""


class Worktree:
    def __init__(self, file: PlanFile, settings: Settings | None = None) -> None:
        self.file = file
        self.folder = file.state()
        checkout = self.folder.checkout
        if checkout is None or not checkout.is_git:
            raise GitProblem(f"{file.location} is not in a git checkout.", "Finish tasks with complete_task.")
        self.checkout = checkout
        self.settings = settings or read_settings(checkout)
        self.plan_path = self.folder.inside
        self.git = Git(checkout.root, config=_CONFIG)

    def attempt(self, *arguments: str, feed: bytes = b"") -> Answer:
        """An editor that looks at the index holds it for a moment."""
        for pause in _INDEX_PAUSES:
            result = self.git.attempt(
                *arguments,
                feed=feed,
                seconds=max(self.settings.seconds, 60),
                env={"GIT_LITERAL_PATHSPECS": "0"},
            )
            if not (result.status and "index.lock" in result.errors):
                break
            time.sleep(pause)
        return result

    def run(self, *arguments: str, feed: bytes = b"") -> str:
        return self.attempt(*arguments, feed=feed).checked(arguments[0]).text

    def hold(self, lock: int | None) -> None:
        """git keeps this lock if we are killed, so the next landing finds its work done."""
        self.git.locks = () if lock is None or sys.platform == "win32" else (lock,)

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
    def unfinished(self) -> str | None:
        return next(
            (name for file, name in _UNFINISHED.items() if (self.checkout.git_dir / file).exists()), None
        )

    def changes(self) -> Changes:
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
        return Changes([path for path in states if path not in left_out], has_plan, unmerged, left_out)

    def stage(self, changes: Changes) -> None:
        if changes.left_out:
            self.run("rm", "-qrf", "--cached", "--ignore-unmatch", "--", *map(literal, changes.left_out))
        self.run("add", "--all", "--", ".", *(f":(exclude,literal){path}" for path in changes.left_out))

    def save(self, changes: Changes, message: str | None) -> None:
        """Commit all that may be. A merge that was left with conflicts is concluded."""
        if self.unfinished:
            raise GitProblem(f"A {self.unfinished} is under way here.", "Finish or abort it first.")
        if unresolved := [path for path in changes.unmerged if self._has_markers(path)]:
            raise conflict(unresolved)
        if changes.work and not (message or self.is_merging):
            raise Uncommitted(
                f"These are not committed: {named(changes.work)}.",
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

    def save_plan(self, fallback: str) -> None:
        """Commit the plan alone."""
        self.run("add", "--", literal(self.plan_path))
        self.commit(_PLAN_MESSAGE, fallback=fallback, only=self.plan_path)

    def commit(self, message: str, *, fallback: str | None = None, only: str | None = None) -> None:
        """`fallback` is the user's message, in case a hook refuses ours. `only` is the one path to commit."""
        command = ("commit", "-q", "--allow-empty", "--file=-", *(("--", literal(only)) if only else ()))
        result = self.attempt(*command, feed=message.encode())
        if result.status and fallback:
            result = self.attempt(*command, feed=fallback.encode())
        result.checked("commit")

    def conclude_merge(self) -> None:
        self.run("commit", "-q", "--no-edit", "--cleanup=strip")

    def _has_markers(self, path: str) -> bool:
        with suppress(OSError):
            return bool(_CONFLICT.search((self.checkout.root / path).read_bytes()))
        return False


def conflict(paths: list[str]) -> MergeConflict:
    return MergeConflict(
        f"The trunk conflicts with your work in {named(paths)}.",
        "It is merged in, with conflict markers. Make those files right, then call land_task again.",
        files=paths[:_MOST_NAMED],
    )


def named(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(paths[:_MOST_NAMED]) + more


def literal(path: str) -> str:
    return f":(literal){path}"
