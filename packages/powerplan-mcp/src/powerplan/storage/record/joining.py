"""Whether this clone may grant claims, given what the plan says about the other clones."""

from __future__ import annotations

import re

from powerplan.errors import NotShared
from powerplan.plan.model import Plan
from powerplan.storage.record.local import LocalStore
from powerplan.storage.record.view import RecordView

HOW_TO_RESUME = "Run `powerplan share` in every clone, and then `powerplan share --resume` in one."
_COMMENT = re.compile(rb"(?m)^<!-- powerplan: shared\b(?:[^\n]*--ref (refs/[\w./-]+))?[^\n]*-->")


def sharing_comment(plan: Plan) -> re.Match[bytes] | None:
    """The comment that `share` has put in the plan. Its group is the ref, unless that is the usual one."""
    text = plan.blocks.text
    found = _COMMENT.finditer(text) if b"<!-- powerplan: shared" in text else ()
    return next((each for each in found if plan.literal_start(each.start()) in (None, each.start())), None)


def require_whole_record(record: RecordView, store: LocalStore) -> None:
    """Refuse a claim while this clone may not know what the other clones hold."""
    if record.sharing and record.sharing.is_paused:
        raise NotShared(
            "The team record was restored, and may still lack other clones' claims.", HOW_TO_RESUME
        )
    comment = record.plan.derived(sharing_comment)
    if comment and not record.sharing and not store.has_chosen_to_work_apart():
        option = f" --ref {comment[1].decode()}" if comment[1] else ""
        raise NotShared(
            "This plan's claims are shared between clones, and this clone has not joined.",
            f"Run `powerplan share{option}` to join through origin (or name another remote), "
            "or `powerplan share --off` to work apart.",
        )
