"""Moving a checkout forward with its branch, and keeping all that is not committed there.

git would refuse uncommitted edits of the plan, and race with agents. So the plan's entry in the index goes
ahead, git finds that file done, and we merge it under the plan's lock. After a kill, a journal says how.
"""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

from planwork_core.discovery import Checkout, find_checkout
from planwork_core.git import refs
from planwork_core.git.paths import literal
from powerplan.errors import Cancelled, PlanNotFound, Stale, UnreadablePlan
from powerplan.landing.commits import Commits
from powerplan.landing.grafting import carried
from powerplan.landing.journal import read_journal
from powerplan.landing.worktree import Worktree
from powerplan.storage.carrying import rewrite_as_git
from powerplan.workspaces.project import Project

_JOURNAL = "following.json"
_TRIES = 5


class _Following(NamedTuple):
    root: str
    commit: str
    before: str
    """The plan from which the checkout's copy has come."""
    blob_before: str | None
    staged: str | None
    blob_after: str


class _OnceMoved(Event):
    """A merge that is cut off leaves its checkout half changed. Once it has moved, only a hook still runs."""

    def __init__(self, cancelled: Event, checkout: Checkout, commit: str) -> None:
        super().__init__()
        self._cancelled, self._checkout, self._commit = cancelled, checkout, commit

    def is_set(self) -> bool:
        return self._cancelled.is_set() and refs.head_of(self._checkout).commit == self._commit


def follow_branch(
    project: Project, commits: Commits, checkout: Checkout, commit: str, plan_before: bytes | None = None
) -> str:
    """Gives git's complaint, if any. `plan_before` stands for the old commit's plan in the merge."""
    there = Worktree(project, checkout)
    if busy := there.under_way:
        return f"a {busy} is under way there."
    old = refs.head_of(checkout).commit
    names = "".join(f"{revision}:{project.plan_path}\n" for revision in (old or "HEAD", "", commit))
    blobs = there.run("cat-file", "--batch-check=%(objectname)", feed=names.encode()).splitlines()
    blob_before, staged, blob_after = (each if refs.is_commit(each) else None for each in blobs)
    if blob_after and there.file.path.exists() and (plan_before or blob_before != blob_after):
        with suppress(UnreadablePlan):
            there.file.reconciled()  # Once git has moved on, what it did there earlier would look typed.
        before = plan_before or (old and commits.plan_in(old)) or b""
        following = _Following(str(checkout.root), commit, before.decode(), blob_before, staged, blob_after)
        project.folder.write(_JOURNAL, json.dumps(following).encode(), locked=False)
        _stage(there, commits, blob_after)
    try:
        merging = Worktree(project, checkout, _OnceMoved(project.cancelled, checkout, commit))
        return merging.merge("--ff-only", commit).errors
    except Cancelled:
        return ""
    finally:
        settle_checkout(project, commits)


def settle_checkout(project: Project, commits: Commits) -> None:
    """Merge the plan if the branch has moved, and put the index back if not."""
    fields = read_journal(project.folder, _JOURNAL, len(_Following._fields))
    if fields is None:
        return
    following = _Following(*fields)
    if checkout := find_checkout(Path(following.root)):
        there, head = Worktree(project, checkout), refs.head_of(checkout).commit
        if head and project.git.is_ancestor(following.commit, head):
            _merge_plan(there, commits, following)
        elif following.blob_after in there.run("ls-files", "-s", "--", literal(there.plan_path)):
            _stage(there, commits, following.staged)
    Path(project.folder.file(_JOURNAL)).unlink()


def _merge_plan(there: Worktree, commits: Commits, following: _Following) -> None:
    before, after = following.before.encode(), commits.plan_in(following.commit) or b""
    # A copy that cannot be read is left to its owner. The record knows what has landed.
    with suppress(UnreadablePlan, PlanNotFound):
        if following.staged not in (None, following.blob_before):
            staged = commits.plan_in(following.staged, is_blob=True) or b""
            committed = following.blob_before and commits.plan_in(following.blob_before, is_blob=True)
            _stage(there, commits, commits.plan_blob(carried(committed or b"", staged, after)))
        for _ in range(_TRIES):
            with suppress(Stale):  # An editor has saved it meanwhile.
                rewrite_as_git(there.file, lambda edited: carried(before, edited, after))
                return


def _stage(there: Worktree, commits: Commits, blob: str | None) -> None:
    if blob:
        there.run("update-index", "--add", "--cacheinfo", commits.plan_mode, blob, there.plan_path)
    else:
        there.run("update-index", "--force-remove", "--", there.plan_path)
