"""Changing a copy of the plan in git's stead. The record hears nothing, and a kill leaves a way back."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from planwork_core.git.refs import head_of
from powerplan.errors import UnusableState
from powerplan.storage.carrying import rewrite_as_git
from powerplan.storage.checked_json import checked_bytes, checked_fields
from powerplan.storage.editing import replacing, swap
from powerplan.storage.outside.last_version import LastVersion, save_last_version
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import short_hash


class PlanSwap:
    """A checkout has one at a time. It is made, and then kept or taken back."""

    def __init__(self, file: PlanFile) -> None:
        self._file = file.as_agent(None)
        self._folder = file.state()
        self._name = f"swap-{short_hash(self._folder.checkout_name)}.json"

    @property
    def is_pending(self) -> bool:
        return os.path.exists(self._folder.file(self._name))

    def facts(self) -> dict[str, Any]:
        """What `make` was told to remember. Empty if none is pending."""
        data = self._folder.read(self._name)
        facts = checked_fields(data) if data else {}
        if facts is None:
            raise UnusableState(
                f"The notes of an interrupted landing are damaged: {self._folder.file(self._name)}",
                f"Delete that file, and see with git diff whether {self._file.location} is as you want it.",
            )
        return facts

    def make(self, before: bytes, after: bytes, **facts: object) -> None:
        """What the file has beyond `before` stays, and wins where the two are at odds."""

        def remember(old: bytes, new: bytes) -> None:
            self._folder.write(self._name, checked_bytes(facts | {"old": old.decode(), "new": new.decode()}))

        self._carry(before, after, remember)

    def add_facts(self, **facts: object) -> None:
        self._folder.write(self._name, checked_bytes(self.facts() | facts), locked=False)

    def keep(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._folder.file(self._name))

    def take_back(self) -> None:
        facts = self.facts()
        self._carry(facts["new"].encode(), facts["old"].encode(), lambda old, new: None)
        self.keep()

    def _carry(self, before: bytes, after: bytes, remember: Callable[[bytes, bytes], None]) -> None:
        def change(old: bytes) -> bytes:
            new = carried(before, old, after)
            remember(old, new)
            return new

        rewrite_as_git(self._file, change)


def carried(before: bytes, edited: bytes, after: bytes) -> bytes:
    """`after`, with the changes that lead from `before` to `edited`."""
    if edited in (before, after):
        return after
    if before == after:
        return edited
    from powerplan.merging.merge import merge_plans

    return merge_plans(before, edited, after, prefer="ours").data


def start_afresh(file: PlanFile, data: bytes | None) -> None:
    """For a worktree that was reset: what its plan held before says nothing about this one."""
    PlanSwap(file).keep()
    with replacing(file) as (folder, old):
        if new := data or old:
            plan = file.session.plans.parse(file.location, new)
            save_last_version(folder, LastVersion(), plan, head_of(folder.checkout), file.clock())
            if new != old:
                file.path.parent.mkdir(parents=True, exist_ok=True)
                swap(file, folder, old, new)
