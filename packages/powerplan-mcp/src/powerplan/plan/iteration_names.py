"""Deciding which sections are iterations, and what each is called."""

from __future__ import annotations

from collections import Counter

from powerplan.plan.tasks import Section


def name_iterations(sections: list[Section]) -> None:
    has_versions = any(section.is_iteration for section in sections)
    phases = {section: around for section in sections if (around := section.phases)}
    for section in phases if has_versions else sections:
        section.is_iteration |= section.total > 0 and section.heading.kind != "backlog"
    for section in _empty_phases(phases):
        section.is_iteration = True
    # The part above the first heading is "top" only if it holds tasks.
    _name_apart(sections if sections[0].total else sections[1:], phases)


def _empty_phases(phases: dict[Section, list[Section]]) -> list[Section]:
    """The phases that have no tasks yet. A heading that only repeats a phase's number is prose about it."""
    filled = {phase for section, around in phases.items() if section.total for phase in around}
    taken = {number.key for phase in filled if (number := phase.heading.number)}
    kinds = {(phase.heading.level, number.word) for phase in filled if (number := phase.heading.number)}
    return [
        section
        for section in phases
        if (number := section.heading.number)
        and number.word
        and section not in filled
        and number.key not in taken
        and (not filled or (section.heading.level, number.word) in kinds)
    ]


def _name_apart(sections: list[Section], phases: dict[Section, list[Section]]) -> None:
    keys = [section.key for section in sections]
    if len(set(keys)) == len(keys):
        return
    shared, seen = Counter(keys), Counter[str]()
    with_phase: dict[str, list[Section]] = {}
    for section, key in zip(sections, keys, strict=True):
        if shared[key] > 1:
            seen[key] += 1
            section.id = section.numbered_id = f"{section.id}#{seen[key]}"
            numbers = [each.heading.number for each in phases.get(section, ()) if each is not section]
            if numbers and numbers[-1] and section.kind != "iteration":
                with_phase.setdefault(f"{numbers[-1].label} / {section.heading.name}", []).append(section)
    for name, (section, *others) in with_phase.items():
        if not others:
            section.id = name
