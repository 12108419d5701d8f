"""Which part of a plan a call for work is about."""

from __future__ import annotations

from typing import NamedTuple

from powerplan.plan.lookup import find_scope
from powerplan.plan.model import Plan, Section
from powerplan.plan.order.boxes import Box
from powerplan.plan.order.solved import Order


class Scope(NamedTuple):
    section: Section
    is_named: bool
    """If not, it also takes in every phase, and the optional tasks that earlier iterations have left."""

    def holds(self, box: Box) -> bool:
        if self.section.first <= box.position < self.section.stop:
            return True
        if self.is_named:
            return False
        return box.part.is_phased or (box.optional and box.position < self.section.first) or box.is_reopened

    def offers(self, box: Box) -> bool:
        """What a heading sets aside is offered to a call that names that heading."""
        if box.role == "work":
            return self.holds(box)
        aside = box.part.aside
        if not (self.is_named and aside and box.role == aside[0] and box.item.mark):
            return False
        # The whole plan has no heading, although it may start where this one does.
        is_under_it = self.section.heading.level > 0 and self.section.start >= aside[1].offset
        return is_under_it and self.holds(box)


def scope_of(plan: Plan, order: Order, version: str | None) -> Scope:
    section = find_scope(plan, version)
    if version and version.strip():
        return Scope(section, is_named=True)
    is_chosen = section.heading.marked_current or section is plan.named_in_status_table
    if not is_chosen and section not in order.sections_with_work:
        # All that is open in it is closed, or for somebody who asks for it by name.
        section = next((each for each in order.sections_with_work if each.is_iteration), section)
    return Scope(section, is_named=False)
