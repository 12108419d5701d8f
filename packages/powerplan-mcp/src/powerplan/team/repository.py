"""A plan's other copies and commits. What was worked out from a commit is kept between calls."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

from planwork_core.discovery import Checkout
from planwork_core.errors import PlanworkError
from planwork_core.git import GitReader, refs
from powerplan.plan.archive import parse_archive
from powerplan.plan.archive_format import archive_link
from powerplan.plan.model import Plan
from powerplan.storage.files import read_bytes
from powerplan.storage.parse_cache import parse_or_none
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import StateFolder, stamp_of

_MOST_REMEMBERED = 36
_ORIGIN = "refs/remotes/origin/"

Value = TypeVar("Value")


class Copy(NamedTuple):
    checkout: Checkout
    path: str
    plan: Plan | None
    """None if it is missing, or says nothing reliable."""


class Repository:
    def __init__(self, folder: StateFolder) -> None:
        assert folder.checkout
        self.checkout = folder.checkout
        self.git = GitReader.of(folder.checkout)
        self.folder = folder
        self._copies: list[Copy] = []
        self._remembered: dict[object, Any] = {}

    @classmethod
    def of(cls, file: PlanFile, folder: StateFolder) -> Repository:
        known = file.session.surroundings.get(file.location)
        if known is None or (known.checkout, known.folder.paths) != (folder.checkout, folder.paths):
            known = file.session.surroundings[file.location] = cls(folder)
        return cast("Repository", known)

    def copies(self, folder: StateFolder, own: Plan) -> list[Copy]:
        """The other checkouts' copies. Those with the same bytes share one `Plan`, from call to call."""
        earlier = {each.path: each.plan for each in self._copies}
        distinct, copies = [own], []
        for checkout in folder.other_checkouts():
            path, data = folder.copy_in(checkout), None
            with suppress(PlanworkError, OSError):
                data = read_bytes(path)
            plan = next((each for each in distinct if each.data == data), None)
            if plan is None and (plan := parse_or_none(data, earlier.get(path) or own)):
                distinct.append(plan)
            copies.append(Copy(checkout, path, plan))
        self._copies = copies
        return copies

    def remembered(self, key: object, compute: Callable[[], Value]) -> Value:
        """Compute a value once. It must follow from `key` alone, as from a commit's hash."""
        known = self._remembered
        if key in known:
            value = known.pop(key, None)
        else:
            value = compute()
            for old in list(known)[:-_MOST_REMEMBERED]:
                known.pop(old, None)
        known[key] = value
        return cast("Value", value)

    def trunk_name(self, configured: str | None, others: list[Checkout]) -> str | None:
        """The configured one, else the default branch if it has or had the plan, else the main one's."""
        if configured:
            return configured
        main_checkout = next((each for each in (self.checkout, *others) if not each.name), None)
        checked_out = refs.head_of(main_checkout).branch
        default = (refs.symbolic(self.checkout, f"{_ORIGIN}HEAD") or "").removeprefix(_ORIGIN)
        for name in [default] if default else refs.USUAL_TRUNKS:
            tip = self.branch_tip(name)
            if name == checked_out or self.bytes_at(tip) is not None or self.has_deleted_plan(tip):
                return name
        return checked_out

    def branch_tip(self, name: str) -> str | None:
        """That of the local branch, or of origin's if there is none."""
        return refs.tip(self.checkout, refs.BRANCHES + name) or refs.tip(self.checkout, _ORIGIN + name)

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
        return self.bytes_at(self.merge_base(refs.head_of(self.checkout).commit, tip)) is not None

    def has_commit(self, commit: str) -> bool:
        """Whether this clone has it. The record also names the commits of other clones."""
        return refs.is_commit(commit) and bool(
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
