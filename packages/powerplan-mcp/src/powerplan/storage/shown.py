"""Which task each index meant when it was shown to an agent."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from planwork_core.errors import PlanworkError
from powerplan.plan.model import Plan, Section, Task
from powerplan.storage.state_folder import short_hash

if TYPE_CHECKING:
    from powerplan.edits.splice import Outcome
    from powerplan.storage.plan_file import PlanFile

_KEPT_SECONDS = 24 * 3600

Listing = dict[int, str]
"""The id that was shown at each index."""


class ShownIndexes:
    def __init__(self) -> None:
        self._shown: dict[tuple[str, str | None], dict[str, Listing]] = {}
        """By file and agent, since several may share a server; then by section."""

    def saw_section(self, file: PlanFile, plan: Plan, section: Section) -> None:
        self._own(file)[section.id] = listing = _listing(plan, section)
        # An agent that lists under its name may leave it out of the next call.
        self._shown.setdefault((file.location, None), {}).setdefault(section.id, dict(listing))

    def saw_tasks(self, file: PlanFile, tasks: Iterable[Task]) -> None:
        """A few rows do not overrule what an index meant in a whole list."""
        section, listing = None, {}
        for task in tasks:
            if task.section is not section:
                section = task.section
                listing = self._own(file).setdefault(section.id, dict(self.listing(file, section)))
            listing.setdefault(task.index, task.id)

    def listing(self, file: PlanFile, section: Section) -> Listing:
        """The agent's own; else what was shown to a call that named no agent."""
        own = self._own(file).get(section.id)
        return self._shown.get((file.location, None), {}).get(section.id, {}) if own is None else own

    def follow(self, file: PlanFile, outcome: Outcome) -> None:
        """A caller whose list was up to date knows how its own edit has shifted it."""
        if all([task.id for task in each.gone] == [task.id for task in each.fresh] for each in outcome.hunks):
            return
        touched = {task.section.id for task in (*outcome.gone, *outcome.fresh)}
        old = {each.id: each for each in outcome.before.sections if each.id in touched}
        for section in outcome.after.sections:
            shown = self.listing(file, section) if section.id in old else None
            if shown and shown.items() <= _listing(outcome.before, old[section.id]).items():
                self._own(file)[section.id] = _listing(outcome.after, section)

    def _own(self, file: PlanFile) -> dict[str, Listing]:
        return self._shown.setdefault((file.location, file.agent), {})


class StoredIndexes(ShownIndexes):
    """For the command line, where each call is a new process."""

    def __init__(self) -> None:
        super().__init__()
        self._loaded: list[tuple[PlanFile, dict[str, Listing]]] = []

    def _own(self, file: PlanFile) -> dict[str, Listing]:
        if not self._loaded:
            for each in {None: file.as_agent(None), file.agent: file}.values():
                stored = _load(each)
                self._shown[each.location, each.agent] = {id: dict(listing) for id, listing in stored.items()}
                self._loaded.append((each, stored))
        return super()._own(file)

    def save(self) -> None:
        for file, stored in self._loaded[-1:]:
            shown = self._shown[file.location, file.agent]
            if shown != stored:
                with suppress(PlanworkError, OSError):
                    folder = file.state()
                    folder.create()
                    folder.overwrite(
                        _name(file, folder.checkout_name), json.dumps([file.clock(), shown]).encode()
                    )


def _load(file: PlanFile) -> dict[str, Listing]:
    folder = file.state()
    with suppress(OSError, ValueError, TypeError, AttributeError):
        time, stored = json.loads(folder.read(_name(file, folder.checkout_name)))
        if file.clock() - time < _KEPT_SECONDS:
            return {key: {int(index): id for index, id in listing.items()} for key, listing in stored.items()}
    return {}


def _name(file: PlanFile, checkout: str) -> str:
    return f"shown-{short_hash(f'{checkout} {file.agent!r}')}"


def _listing(plan: Plan, section: Section) -> Listing:
    return dict(enumerate(plan.ids[section.first : section.stop], 1))
