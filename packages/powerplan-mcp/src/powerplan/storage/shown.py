"""Which task each index meant when it was shown to an agent."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from powerplan.plan.model import Plan, Section, Task

if TYPE_CHECKING:
    from powerplan.edits.splice import Outcome

Listing = dict[int, str]
"""The id that was shown at each index."""
Listings = dict[str, Listing]
"""By the section's id."""


class ShownIndexes:
    def __init__(self, own: Listings, unnamed: Listings) -> None:
        """What one plan has shown to an agent, and to the calls that named no agent."""
        self._own = own
        self._unnamed = unnamed

    def saw_section(self, plan: Plan, section: Section) -> None:
        self._own[section.id] = listing = _listing(plan, section)
        # An agent that lists under its name may leave it out of the next call.
        self._unnamed.setdefault(section.id, dict(listing))

    def saw_tasks(self, tasks: Iterable[Task]) -> None:
        """Note single rows. They do not overrule what an index meant in a whole list."""
        for task in tasks:
            if task.section.id not in self._own:
                self._own[task.section.id] = dict(self.listing(task.section))
            self._own[task.section.id].setdefault(task.index, task.id)

    def listing(self, section: Section) -> Listing:
        return self._own.get(section.id, self._unnamed.get(section.id, {}))

    def follow(self, outcome: Outcome) -> None:
        """Shift the indexes with the caller's own edit, if its list was up to date."""
        if all([task.id for task in each.gone] == [task.id for task in each.fresh] for each in outcome.hunks):
            return
        touched = {task.section.id for task in (*outcome.gone, *outcome.fresh)}
        old = {each.id: each for each in outcome.before.sections if each.id in touched}
        for section in outcome.after.sections:
            shown = self.listing(section) if section.id in old else None
            if shown and shown.items() <= _listing(outcome.before, old[section.id]).items():
                self._own[section.id] = _listing(outcome.after, section)


def _listing(plan: Plan, section: Section) -> Listing:
    return dict(enumerate(plan.ids[section.first : section.stop], 1))
