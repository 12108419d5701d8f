"""All that the board shows, at one moment, ready for JSON."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from planwork_core.errors import PlanworkError
from powerplan.board.as_written import whole_goal, without_emphasis
from powerplan.board.beyond import ELSEWHERE, archived_cards, archived_group_id, cards_from_elsewhere
from powerplan.board.cards import Cards, group_id
from powerplan.board.changes import recent_changes
from powerplan.board.commands import commands_for
from powerplan.board.links import Links
from powerplan.board.other_plans import OtherPlans
from powerplan.board.shapes import BoardSnapshot, Group, bare_group
from powerplan.board.worktrees import Worktrees
from powerplan.edits.guards import refuse_conflict
from powerplan.plan.archive import archive_of
from powerplan.plan.issues import find_issues
from powerplan.plan.model import Plan, Section
from powerplan.plan.no_work import table_instead_of_tasks
from powerplan.storage.outside.losses import missing_in
from powerplan.storage.plan_file import PlanFile
from powerplan.team.readiness import Readiness
from powerplan.team.reconciling import surveyed
from powerplan.team.timeline import is_in_hours

_MOST_WARNINGS = 5
_MISLEADING = ("unclosed_block", "duplicate_id", "unknown_reference", "dependency_cycle")
"""The faults that make the board show something other than what the plan's author meant."""


def take_snapshot(file: PlanFile) -> BoardSnapshot:
    """Writes nothing, renews no claim, and gives folders by name alone, since the page may be passed on."""
    return snapshot_of(file, glance(file))


def glance(file: PlanFile) -> Readiness:
    """`Readiness.of` that stores nothing, since a board also sees files that are only half saved."""
    file = file.as_agent(None)
    record = file.catch_up(file.state())
    refuse_conflict(record.plan)
    return Readiness(surveyed(file, record), None)


def needed_plans(file: PlanFile, readiness: Readiness) -> dict[str, Readiness]:
    """By their paths, the other plans that its needs lead to, directly or not."""
    found: dict[str, Readiness] = {}
    queue = [readiness]
    for each in queue:
        for path in sorted({need.path for need in each.plan.foreign.values()} - {"", file.location, *found}):
            with suppress(PlanworkError, OSError):  # The need itself says what is wrong with it.
                found[path] = glance(PlanFile(path, None, file.session))
                queue.append(found[path])
    return found


def snapshot_of(file: PlanFile, readiness: Readiness) -> BoardSnapshot:
    plan, record = readiness.plan, readiness.record
    worktrees, links = Worktrees(record), Links(readiness.order)
    needed = needed_plans(file, readiness)
    cards = Cards(readiness, worktrees, links, needed).all()
    for card in cards:
        if card["state"] != "done" and (commands := commands_for(card, record.folder.inside)):
            card["commands"] = commands
    others = OtherPlans(readiness, needed)
    borrowed, junctions = others.link(cards)
    groups = [*_archived_groups(plan), *_groups(plan), *others.groups()]
    cards += (card for section in plan.derived(archived_cards).values() for card in section)
    if added := list(cards_from_elsewhere(file, record, worktrees, {card["id"] for card in cards})):
        groups.append(bare_group(ELSEWHERE, "Added in other worktrees", "elsewhere"))
    done, total = plan.progress
    return {
        "title": without_emphasis(plan.title or "") or file.path.parent.name,
        "file": f"{worktrees.own}/{record.folder.inside}",
        "branch": record.head.branch,
        "time": record.now,
        "done": done,
        "total": total,
        "in_hours": is_in_hours(plan),
        "groups": groups,
        "tasks": cards + added + borrowed,
        "junctions": links.junctions() + junctions,
        "events": recent_changes(record.folder),
        "warnings": list(islice(_warnings(readiness), _MOST_WARNINGS)),
    }


def _groups(plan: Plan) -> list[Group]:
    return [_group(plan, each) for each in plan.sections if each.is_iteration or each.stop > each.first]


def _archived_groups(plan: Plan) -> Iterator[Group]:
    for section, cards in plan.derived(archived_cards).items():
        archive = archive_of(plan)
        assert archive
        group = _group(archive.content, section)
        done = sum(card["state"] == "done" for card in cards)
        group.update({"id": archived_group_id(section), "kind": "archived", "current": False})
        yield {**group, "done": done, "total": len(cards)}


def _group(plan: Plan, section: Section) -> Group:
    heading, is_backlog = section.heading, section.kind == "backlog"
    return {
        "id": group_id(section),
        "version": heading.version or plan.derived(_phase_labels).get(section),
        "title": without_emphasis(heading.bare_title) if heading.level else "Before the first heading",
        "goal": whole_goal(plan, section),
        "current": section is plan.current,
        "kind": "backlog" if is_backlog else "work",
        "done": 0 if is_backlog else section.done,
        "total": 0 if is_backlog else section.total,
    }


def _phase_labels(plan: Plan) -> dict[Section, str]:
    """For the subheadings of phases, since each phase may have its own "Tests"."""
    within = (each for each in plan.sections if each.phases and not each.heading.number)
    numbers = ((section, section.phases[0].heading.number) for section in within)
    return {section: number.label for section, number in numbers if number}


def _warnings(readiness: Readiness) -> Iterator[str]:
    plan = readiness.plan
    if missing := len(missing_in(readiness.record.losses)):
        changes = "1 change is" if missing == 1 else f"{missing} changes are"
        yield f"{changes} missing since the file was saved from an older read. Run powerplan recover."
    if damage := readiness.record.damage:
        yield f"{damage} Claims, questions or finished work may be missing from this page."
    archive = archive_of(plan)
    if archive and archive.problem:
        yield f"{archive.name} cannot be read: {archive.problem}"
    if table := table_instead_of_tasks(plan):
        yield table["message"]
    yield from (
        f"Line {each['line']}: {each['message']}" for each in find_issues(plan) if each["code"] in _MISLEADING
    )
