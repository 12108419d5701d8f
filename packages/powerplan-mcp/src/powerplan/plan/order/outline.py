"""A plan's headings as a tree, and which of them follow one another."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Literal

from powerplan.markdown.headings import Heading, Number, read_number
from powerplan.plan.model import Plan, Section
from powerplan.plan.order.numerals import numeric, phases_by_shape, read_shape
from powerplan.plan.order.unattended import Sign, sign_on_heading

IMPORTED = "Imported from "
"""How the title above another tracker's tasks starts."""


class Part:
    """A heading, with the entries `first` to `stop` directly under it."""

    def __init__(self, heading: Heading, section: Section, offset: int, line: int, first: int) -> None:
        self.heading = heading
        self.number = heading.number
        """What makes it a phase. The outline also gives one by shape."""
        self.section = section
        self.offset = offset
        self.line = line
        self.first = first
        self.stop = section.stop
        self.parent: Part | None = None
        self.children: list[Part] = []
        self.phase: Part | None = None
        """The innermost numbered heading, of it and those above it."""
        self.bundle: Part | None = None
        """The same for `Task N` headings, whose boxes are one agent's."""
        self.is_phased = False
        """Whether it is in a phase that is no part of a version."""
        self.scope = self
        """Within this, numbered tasks are one sequence: a bundle, a phase, a version or the whole plan."""
        self.aside: tuple[Literal["backlog", "parked", "criteria", "closed"], Part] | None = None
        """Why its boxes are not offered, and the heading that says so."""
        self.sign: Sign | None = None
        """Why a run leaves its boxes alone. Only an unattended reading has any."""

    @property
    def name(self) -> str:
        return self.number.label if self.number else self.heading.name

    @property
    def is_phase(self) -> bool:
        """Whether it is numbered, or has `[needs:]` and is no version."""
        heading = self.heading
        return self.number is not None or (heading.kind == "other" and bool(heading.markers.needs))

    def put_under(self, parent: Part) -> None:
        heading, number = self.heading, self.number
        self.parent = parent
        parent.children.append(self)
        self.phase = self if number else parent.phase
        self.bundle = self if heading.number and heading.number.word == "task" else parent.bundle
        self.scope = self.bundle or (self if self.is_phase or heading.kind == "iteration" else parent.scope)
        self.is_phased = parent.is_phased or (self.is_phase and parent.scope.parent is None)
        self.aside = parent.aside
        if self.aside and self.aside[0] == "criteria" and number:
            self.aside = None
        if heading.aside and not (heading.aside == "criteria" and (self.bundle or self.aside)):
            self.aside = (heading.aside, self)
        elif heading.phase == "closed" and (number or heading.kind == "iteration"):
            self.aside = ("closed", self)

    def read_sign(self) -> None:
        """Read why a run would leave it alone.

        What is not meant for now is parked, so that it holds nothing up.
        """
        if self.parent is None or (self.aside and not self.parent.sign):
            return
        # The title of the plan names the project, which may well be about approvals.
        is_title = self.heading.level == 1 and self.parent.children[0] is self and not self.number
        self.sign = self.parent.sign or (None if is_title else sign_on_heading(self.heading.title))
        if self.sign and self.sign.kind == "backlog":
            self.aside = self.aside or ("parked", self)

    def walk(self) -> Iterator[Part]:
        """It and all under it, in the file's order. Headings nest six deep at most."""
        yield self
        for child in self.children:
            yield from child.walk()

    def upward(self) -> Iterator[Part]:
        part: Part | None = self
        while part:
            yield part
            part = part.parent


class Outline:
    def __init__(self, plan: Plan, *, whole: bool = False, unattended: bool = False) -> None:
        """Unless `whole`, finished versions are left out, which is most of a long plan."""
        # Not the plan itself, which holds its order: that cycle would keep old versions in memory.
        self._sections = plan.sections
        self.is_unattended = unattended
        top = plan.sections[0]
        self.root = Part(top.heading, top, 0, 1, 0)
        self.parts = [self.root]
        kept = dict.fromkeys(
            each for each in plan.sections[1:] if whole or each.done < each.total or each.kind != "iteration"
        )
        self._by_shape = phases_by_shape(heading for each in kept for heading in _headings_in(each))
        holders: dict[Section | None, Part] = {None: self.root}
        """For each section, the part that those under its heading go into. A version takes in no other."""
        for section in plan.sections[1:]:
            holder = holders[section.outer]
            part = self._add(section, holder) if section in kept else holder
            holders[section] = holder if section.kind in ("iteration", "backlog") else part
        self._named: dict[str, list[Part]] = {}
        for part in self.parts:
            if number := part.number:
                key = number.key if part.heading.number else label_key(number.label)
                self._named.setdefault(key, []).append(part)
            elif version := part.heading.version:
                self._named.setdefault(version.casefold(), []).append(part)
        for key, parts in self._named.items():
            if len(parts) > 1:
                self._named[key] = [part for part in parts if holds_tasks(part)] or parts
        self._under: dict[Part, dict[Part, list[Part]]] = {}
        """By the first of some namesakes, those of them that are under each heading."""
        self.words = {number.word for part in self.parts if (number := part.heading.number)} - {""}
        """The known words that number its headings, such as "phase"."""

    def _add(self, section: Section, parent: Part) -> Part:
        top = last = self._append(
            Part(section.heading, section, section.start, section.line, section.first), parent
        )
        for heading, offset, line, first in section.subheadings:
            last.stop = first
            above = next(each for each in last.upward() if each is top or each.heading.level < heading.level)
            last = self._append(Part(heading, section, offset, line, first), above)
        return top

    def _append(self, part: Part, parent: Part) -> Part:
        part.number = part.number or self._by_shape.get((part.heading.level, part.heading.text))
        part.put_under(parent)
        if self.is_unattended:
            part.read_sign()
        self.parts.append(part)
        return part

    def has_line(self, line: int) -> bool:
        """Whether it is in no version that was left out."""
        return line < self.part_at(line).section.end_line

    def part_at(self, line: int) -> Part:
        return self.parts[bisect_right(self.parts, line, key=attrgetter("line")) - 1]

    def namesakes(self, label: str) -> list[Part]:
        """The headings with a label such as `Phase 2`; those that hold tasks, if any does."""
        return self._named.get(label_key(label), [])

    def phases_in_row(self, words: str) -> list[Part] | None:
        """For a row of an overview, such as "Phase 2: Search", the phases that it names. None for a task."""
        number = read_number(words) if self.words else None
        if number and number.word in self.words:
            phases = self.namesakes(number.label)
            return phases if phases or number.word not in ("task", "step") else None
        number = read_shape(words) if self._by_shape else None
        return (self.namesakes(number.label) or None) if number and number.word else None

    @property
    def has_phases(self) -> bool:
        """Whether a word numbers any heading."""
        return bool(self.words or self._by_shape)

    def find(self, label: str, near: Part) -> Part | None:
        """The one heading with this label; of several, the one that is nearest in the tree."""
        parts = self.namesakes(label)
        if len(parts) > 1:
            under = self._grouped(parts)
            parts = next((under[above] for above in near.upward() if above in under), parts)
        return parts[0] if len(parts) == 1 else None

    def _grouped(self, namesakes: list[Part]) -> dict[Part, list[Part]]:
        under = self._under.setdefault(namesakes[0], {})
        if not under:
            for part in namesakes:
                for above in part.upward():
                    under.setdefault(above, []).append(part)
        return under

    def is_finished_version(self, label: str) -> bool:
        """Whether this is the label of a finished version, whose heading may have been left out."""
        return label.casefold() in self._finished_versions

    @cached_property
    def _finished_versions(self) -> set[str]:
        versions = (each for each in self._sections if each.kind == "iteration")
        return {each.key for each in versions if each.done == each.total}

    def sequences(self) -> list[list[Part]]:
        """The numbered headings that follow one another, each run in its order."""
        runs: dict[Part | None, list[Part]] = {}
        found: list[list[Part]] = []
        latest: dict[Part, list[Part]] = {}
        for part in self.parts:
            if part.number and part.parent:
                if part.parent not in runs:
                    # "Phase 5" under the next milestone's title goes on from "Phase 4".
                    run = latest.get(part.parent.scope)
                    if not (run and _goes_on(run[-1].number, part.number)):
                        run = []
                        found.append(run)
                    runs[part.parent] = latest[part.parent.scope] = run
                runs[part.parent].append(part)
        return [run[::-1] if _is_newest_first(run) else run for run in found]


def label_key(label: str) -> str:
    number = read_number(re.sub(r"^[a-z]", lambda first: first[0].upper(), label))
    return number.key if number and number.label.lower() == label.lower() else label.lower()


def holds_tasks(part: Part) -> bool:
    return any(each.stop > each.first for each in part.walk())


def _headings_in(section: Section) -> list[Heading]:
    return [section.heading, *(each.heading for each in section.subheadings)]


def _goes_on(earlier: Number | None, later: Number | None) -> bool:
    if not (earlier and later and earlier.word and earlier.word == later.word):
        return False
    return numeric(earlier.digits) < numeric(later.digits)


def _is_newest_first(run: list[Part]) -> bool:
    return all(_goes_on(lower.number, upper.number) for upper, lower in pairwise(run))
