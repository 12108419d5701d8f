"""Merging the trunk into a worktree: the plan task by task, with or without the merge driver."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from planwork_core.files import replace_file
from planwork_core.git.paths import literal
from powerplan.errors import UnreadablePlan
from powerplan.landing.commits import checked_out_bytes
from powerplan.landing.worktree import Worktree, conflict
from powerplan.merging.merge import merge_plans
from powerplan.storage.places import ARCHIVE_SUFFIX

_FLAG = "POWERPLAN_MERGING"
"""In the git folder while a merge is ours, and nobody has been asked to resolve it."""


def catch_up(worktree: Worktree, tip: str, trunk: str, *, keep_conflicts: bool = True) -> None:
    """Everything must be committed. Raises `MergeConflict`."""
    head = worktree.head
    base = tip if tip == head else worktree.run("merge-base", head, tip)
    if base == tip:
        return
    if base == head:
        worktree.merge("--ff-only", tip).checked("merge")
        return
    flag = worktree.checkout.git_dir / _FLAG
    flag.touch()
    try:
        conflicts = _merge(worktree, base, head, tip, trunk)
        if not conflicts:
            worktree.conclude_merge()
        elif keep_conflicts:
            flag.unlink()
    finally:
        abort_own_merge(worktree)
    if conflicts:
        raise conflict(conflicts)


def abort_own_merge(worktree: Worktree) -> None:
    flag = worktree.checkout.git_dir / _FLAG
    if flag.exists():
        if worktree.is_merging:
            worktree.run("add", "--", literal(worktree.plan_path))
            worktree.run("merge", "--abort")
        flag.unlink()


def _merge(worktree: Worktree, base: str, head: str, tip: str, trunk: str) -> list[str]:
    """Without committing. Gives the paths that are left in conflict."""
    result = worktree.merge("--no-ff", "--no-commit", "-m", f"Merge branch '{trunk}'", tip)
    if not worktree.is_merging:
        result.checked("merge")
    unmerged = worktree.changes().unmerged if result.status else []
    plans = [worktree.plan_path, *_other_plans(worktree, unmerged)]
    settled = {path: _merge_plan(worktree, path, (base, head, tip)) for path in plans}
    if rewritten := [literal(path) for path, is_clean in settled.items() if is_clean]:
        worktree.run("add", "--", *rewritten)
    at_odds = [path for path, is_clean in settled.items() if is_clean is False]
    return list(dict.fromkeys((*at_odds, *(path for path in unmerged if not settled.get(path)))))


def _other_plans(worktree: Worktree, unmerged: list[str]) -> list[str]:
    """Archives, and those that the driver is installed for."""
    others = [path for path in unmerged if path != worktree.plan_path and path.lower().endswith(".md")]
    if not others:
        return []
    fields = worktree.run("check-attr", "-z", "merge", "--", *others).split("\0")
    drivers = zip(fields[::3], fields[2::3], strict=False)
    return [path for path, driver in drivers if driver == "powerplan" or path.endswith(ARCHIVE_SUFFIX)]


def _merge_plan(worktree: Worktree, path: str, commits: tuple[str, str, str]) -> bool | None:
    """Whether it came out clean. None where git's own result stands."""
    base, ours, theirs = (checked_out_bytes(worktree.git, f"{commit}:{path}", path) for commit in commits)
    if ours is None or theirs is None or len({base, ours, theirs}) < 3:
        return None

    def read_archive(side: str, name: str) -> bytes | None:
        commit = commits[1 if side == "ours" else 2]
        archive = posixpath.join(posixpath.dirname(path), name)
        return checked_out_bytes(worktree.git, f"{commit}:{archive}", archive)

    with suppress(UnreadablePlan):
        merged = merge_plans(base or b"", ours, theirs, read_archive=read_archive)
        replace_file(worktree.checkout.root / path, merged.data)
        return not merged.conflicts
    return None
