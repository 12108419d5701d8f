"""A plan's other copies and commits. Each is read again only when it may have changed."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

from planwork_core.discovery import Checkout
from planwork_core.errors import PlanworkError
from planwork_core.git import Git
from planwork_core.git.refs import head_of, is_commit
from powerplan.markdown.task_line import DONE_MARKS
from powerplan.plan.model import Plan, Task
from powerplan.storage.files import read_bytes
from powerplan.storage.parse_cache import parse_or_none
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import Stamp, StateFolder, stamp_of, trusted

_MOST_REMEMBERED = 36

Value = TypeVar("Value")


class Copy(NamedTuple):
    checkout: Checkout
    path: str
    plan: Plan | None = None
    stamp: Stamp | None = None
    """None unless a later change would surely show in it."""


class Repository:
    def __init__(self, folder: StateFolder) -> None:
        assert folder.checkout
        self.checkout = folder.checkout
        self.git = Git.of(folder.checkout)
        self.folder = folder
        self._copies: list[Copy] = []
        self._settled: dict[str, list[tuple[Copy, Task]]] | None = None
        self._listing: list[Stamp | None] | None = None
        self._remembered: dict[object, Any] = {}

    @classmethod
    def of(cls, file: PlanFile, folder: StateFolder) -> Repository:
        known = file.session.surroundings.get(file.location)
        if known is None or (known.checkout, known.folder.paths) != (folder.checkout, folder.paths):
            known = file.session.surroundings[file.location] = cls(folder)
        return cast("Repository", known)

    def copies(self, folder: StateFolder, own: Plan) -> list[Copy]:
        stamps = [stamp_of(each.path) for each in self._copies]
        listing = self._listing_stamps(folder)
        has_moved = any(
            stamp is None and (len(folder.paths) > 1 or not each.checkout.root.is_dir())
            for each, stamp in zip(self._copies, stamps, strict=True)
        )
        if listing is None or listing != self._listing or has_moved:
            self._list_copies(folder)
            self._listing = listing
            stamps = [stamp_of(each.path) for each in self._copies]
        self._read_copies(stamps, own)
        return self._copies

    def _listing_stamps(self, folder: StateFolder) -> list[Stamp | None] | None:
        """They change when a checkout comes or goes. None if they are too recent to show that."""
        paths = (os.path.join(self.checkout.common_dir, "worktrees"), folder.file("checkouts.json"))
        stamps = [stamp_of(path) for path in paths]
        return stamps if all(trusted(stamp) == stamp for stamp in stamps) else None

    def _list_copies(self, folder: StateFolder) -> None:
        known, self._settled = {each.path: each for each in self._copies}, None
        paths = ((each, folder.copy_in(each)) for each in folder.other_checkouts())
        self._copies = [known.get(path, Copy(each, path))._replace(checkout=each) for each, path in paths]

    def _read_copies(self, stamps: list[Stamp | None], own: Plan) -> None:
        pairs = list(zip(self._copies, stamps, strict=True))
        if not any(stamp != copy.stamp or (stamp is None and copy.plan) for copy, stamp in pairs):
            return
        plans = {each.plan.data: each.plan for each in self._copies if each.plan} | {own.data: own}
        fresh = [_reread(copy, stamp, plans, own) for copy, stamp in pairs]
        if any(new.plan is not old.plan for new, old in zip(fresh, self._copies, strict=True)):
            self._settled = None
        self._copies = fresh

    def settled_in_copies(self) -> dict[str, list[tuple[Copy, Task]]]:
        """By id, the tasks that they show as ticked or failed."""
        if self._settled is None:
            found: dict[str, list[tuple[Copy, Task]]] = {}
            for copy in {id(each.plan): each for each in reversed(self._copies)}.values():
                for task in copy.plan.derived(_settled_tasks) if copy.plan else ():
                    found.setdefault(task.id, []).append((copy, task))
            self._settled = found
        return self._settled

    def remembered(self, key: object, compute: Callable[[], Value]) -> Value:
        """For what follows from `key` alone, such as a commit's hash."""
        known = self._remembered
        if key in known:
            value = known.pop(key, None)
        else:
            value = compute()
            for old in list(known)[:-_MOST_REMEMBERED]:
                known.pop(old, None)
        known[key] = value
        return cast("Value", value)

    def configured_trunk(self) -> str:
        key = ("trunk", stamp_of(os.path.join(self.checkout.common_dir, "config")))
        return self.remembered(key, lambda: self.git.setting("powerplan.trunk"))

    def bytes_at(self, commit: str | None) -> bytes | None:
        if commit is None:
            return None
        return self.remembered(("bytes", commit), lambda: self.folder.versions([commit])[0])

    def plan_at(self, commit: str | None, like: Plan) -> Plan | None:
        if commit is None:
            return None
        return self.remembered(("plan", commit), lambda: parse_or_none(self.bytes_at(commit), like))

    def archive_at(self, commit: str | None, plan: Plan) -> Plan | None:
        """The one that `plan`, the commit's own, links to."""
        from powerplan.plan.archive import parse_archive
        from powerplan.plan.archive_format import archive_link

        link = plan.derived(archive_link)
        if link is None:
            return None
        (data,) = self.git.files(
            [f"{commit}:{posixpath.join(posixpath.dirname(self.folder.inside), link[0])}"]
        )
        with suppress(PlanworkError):
            return parse_archive(data) if data else None
        return None

    def has_deleted_plan(self, tip: str | None) -> bool:
        """Whether a branch has deleted or moved the plan since this checkout parted from it."""
        if tip is None or self.bytes_at(tip) is not None:
            return False
        return self.bytes_at(self.merge_base(head_of(self.checkout).commit, tip)) is not None

    def has_commit(self, commit: str) -> bool:
        """The record also names those of other clones."""
        return is_commit(commit) and bool(
            self.git.ask("rev-parse", "-q", "--verify", f"{commit}^{{commit}}").text
        )

    def merge_base(self, one: str | None, other: str | None) -> str | None:
        if one is None or other is None:
            return None
        if one == other:
            return one
        return self.remembered(
            ("base", one, other),
            lambda: self.git.ask("merge-base", one, other).text or None,
        )


def _reread(copy: Copy, stamp: Stamp | None, plans: dict[bytes, Plan], own: Plan) -> Copy:
    if stamp is not None and stamp == copy.stamp:
        return copy
    lasting, data = trusted(stamp), None
    with suppress(PlanworkError, OSError):
        data = read_bytes(copy.path)
    plan = plans.get(data or b"") or parse_or_none(data, copy.plan or own)
    if plan:
        plans[plan.data] = plan
    return copy._replace(plan=plan, stamp=lasting)


def _settled_tasks(plan: Plan) -> list[Task]:
    return plan.entries.where(lambda item: item.mark in DONE_MARKS or item.markers.status == "failed")
