"""Changing a checkout's plan in git's stead. The record does not take that for an edit by hand."""

from __future__ import annotations

from collections.abc import Callable

from powerplan.plan.parse import parse
from powerplan.storage.editing import replacing, swap
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.reconciling import save


def rewrite_as_git(file: PlanFile, change: Callable[[bytes], bytes]) -> None:
    with replacing(file) as (folder, _):
        record = file.catch_up(folder)
        save(record, file.store(folder))
        old = record.plan.data
        new = change(old)
        if new != old:
            # In this order, a kill in between cannot look like a tick by hand.
            save(record, file.store(folder), parse(new, record.plan))
            swap(file, folder, old, new)
