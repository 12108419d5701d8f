"""Which parts of a plan can go to its archive, and cutting them out."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from powerplan.edits.draft import Draft
from powerplan.edits.splice import Splice
from powerplan.errors import UnsafeEdit
from powerplan.plan.archive import Archive, is_title, parse_archive
from powerplan.plan.archive_format import Contents, Piece, archive_link, link_line
from powerplan.plan.model import Plan, Section
from powerplan.plan.order import written
from powerplan.plan.order.boxes import GIVEN_UP
from powerplan.plan.order.solved import order_of

_SETTING = re.compile(rb"(?i)<!--\s*powerplan:")


def finished_parts(plan: Plan) -> list[Section]:
    """The sections that could be archived, each with its subsections. An unfinished phase keeps its own."""
    parts = []
    covered = 0
    for section in plan.sections[1:]:
        heading = section.heading
        if section.start < covered or is_title(plan, section) or heading.aside:
            continue
        if section.kind == "iteration":
            parts.append(section)
        elif section.kind == "other" and (section.is_iteration or heading.number):
            wide = plan.widened(section)
            has_versions = any(each.kind != "other" for each in plan.subsections(section))
            if wide.total and not has_versions and (heading.number or wide.is_complete):
                parts.append(wide)
                covered = wide.end
    return [each for each in parts if each.is_complete]


def reasons_to_stay(plan: Plan, parts: Sequence[Section], busy: Iterable[int]) -> dict[Section, str]:
    """Why the plan cannot do without some of these sections. `busy` has the positions still in work."""
    firsts = [part.first for part in parts]

    def part_at(position: int) -> Section | None:
        nth = bisect_right(firsts, position)
        return parts[nth - 1] if nth and position < parts[nth - 1].stop else None

    link = plan.derived(archive_link)
    reasons = {
        part: "it holds a setting of the plan, or the link to the archive"
        for part in parts
        if _SETTING.search(plan.source, part.start, part.end)
        or (link and part.start <= link.offset < part.end)
    }
    for position, rivals in plan.derived(written.rivals).items():
        for rival in rivals:
            if (part := part_at(position)) and part is not part_at(rival):
                reasons.setdefault(part, f"{plan.ids[position]} and {plan.ids[rival]} exclude each other")
    for position, reason in _still_wanted(plan, busy):
        if part := part_at(position):
            reasons.setdefault(part, reason)
    return reasons


def _still_wanted(plan: Plan, busy: Iterable[int]) -> Iterator[tuple[int, str]]:
    order = order_of(plan)
    for position in busy:
        yield position, f"{plan.ids[position]} is claimed or was reopened"
    for box in order.open_boxes:
        if box.role not in GIVEN_UP:
            yield box.position, f"the optional task {plan.ids[box.position]} is open"
    for position in order.boxes.overview:
        yield position, "it is the overview of the phases"
    for edge in plan.derived(written.references):
        if edge.kind == "needs" and (need := plan.by_id.get(edge.target)) and not need.done:
            yield need.position, f"{edge.task} needs {need.id}, which is not done"


def cut(draft: Draft, parts: Sequence[Section], name: str) -> None:
    """Take these sections out, and leave a link to the archive if the plan has none."""
    plan = draft.plan
    spans = _joined_spans(parts)
    if not plan.derived(archive_link):
        offset = min(_start_of_work(plan), parts[0].start)
        if spans == [(offset, len(plan.source))]:
            # Nothing is left below it, so it takes the place of what is cut.
            newline = plan.newline_at(offset)
            gap = newline if offset and offset == plan.above_blank_lines(offset) else ""
            draft.splice(Splice(offset, len(plan.source), (gap + link_line(name) + newline).encode()))
            return
        draft.insert_paragraph(offset, [link_line(name)])
    for start, end in spans:
        is_last = end == len(plan.source) and not plan.framing.final_newline
        draft.splice(Splice(plan.above_blank_lines(start) if is_last else start, end, b""))


def _joined_spans(parts: Sequence[Section]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for part in parts:
        start = spans.pop()[0] if spans and spans[-1][1] == part.start else part.start
        spans.append((start, part.end))
    return spans


def _start_of_work(plan: Plan) -> int:
    for section in plan.sections[1:]:
        is_work = section.is_iteration or section.kind == "major" or section.heading.number
        if is_work and not is_title(plan, section):
            return section.start
    return len(plan.source)


def with_parts(contents: Contents, plan: Plan, parts: Sequence[Section]) -> bytes:
    """The archive with these at its end. A kill may have left them in it already."""
    new = [Piece(plan.source[part.start : part.end]) for part in parts]
    keys = {piece.key for piece in new}
    old = [piece for piece in contents.pieces if piece.key not in keys]
    # A task whose id would be another there gets its own written down.
    ids_there = parse_archive(Contents(contents.head, old + new).render()).ids
    count = sum(part.stop - part.first for part in parts)
    theirs = iter(ids_there[len(ids_there) - count :])
    for nth, part in enumerate(parts):
        own = enumerate(plan.ids[part.first : part.stop], 1)
        new[nth] = new[nth]._replace(ids=tuple((place, id) for place, id in own if id != next(theirs, id)))
    return Contents(contents.head, old + new).render()


def guard_meaning(before: Plan, after: Plan, parts: Sequence[Section], archive: Archive) -> None:
    """Refuse a move that would lose a task, or change what is handed out."""
    hint = "Nothing was moved. Pass version to archive the other iterations one by one."
    for id in (id for part in parts for id in before.ids[part.first : part.stop]):
        if id not in archive.ids:
            raise UnsafeEdit(
                f"Task {id} would not be read in the archive, as behind an unclosed fence.", hint
            )
    link = after.derived(archive_link)
    if link is None or link.name != archive.name:
        raise UnsafeEdit(f"A link to {archive.name} would not be read.", "Give the plan a plainer name.")
    after = after.linked(archive, before.foreign)
    if after.progress != before.progress:
        raise UnsafeEdit(
            "Two tasks with one heading and the same words would count as one.", "Reword either."
        )
    was = _standings(before)
    for id, standing in _standings(after).items():
        if was.get(id) != standing:
            raise UnsafeEdit(f"Without those iterations, task {id} would stand otherwise.", hint)
    known = {edge[:2] for edge in before.derived(written.unknown_references)}
    for edge in after.derived(written.unknown_references):
        if edge[:2] not in known:
            raise UnsafeEdit(f"Without those iterations, {edge.task} would not find {edge.target}.", hint)


def _standings(plan: Plan) -> dict[str, tuple[str, bool]]:
    order = order_of(plan)
    free = set(order.free)
    return {plan.ids[box.position]: (box.role, box.position in free) for box in order.open_boxes}
