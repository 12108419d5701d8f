"""Merging where a side has archived: the two archives, and a plan with one that still has the old text."""

from __future__ import annotations

from collections.abc import Container, Iterator

from powerplan.identity.tree import LineTree, Node, sections_by_place
from powerplan.plan.archive_format import Contents, archive_link, read_contents
from powerplan.plan.model import Plan, Section
from powerplan.plan.order.outline import label_key
from powerplan.plan.parse import parse


def merge_archives(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Keep each iteration that either side added. One that they archived differently stands twice."""
    was, own, other = map(read_contents, (base, ours, theirs))
    old, here, there = ({piece.key for piece in each.pieces} for each in (was, own, other))
    pieces = [piece for piece in own.pieces if piece.key in there or piece.key not in old]
    pieces += [piece for piece in other.pieces if piece.key not in here and piece.key not in old]
    return Contents(_head(was.head, own.head, other.head), pieces).render()


def _head(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    if ours == base:
        return theirs
    known = {*base.splitlines(), *ours.splitlines()}
    return ours + b"".join(
        line for line in theirs.splitlines(keepends=True) if line.rstrip(b"\r\n") not in known
    )


def with_edited_iterations(base: Plan, side: Plan, other: Plan, archive: bytes) -> bytes:
    """`side`, with those iterations back from its archive that `other` has edited meanwhile."""
    was, here, there = map(sections_by_place, (base, side, other))
    pieces = {_first_place(piece.data): piece.data for piece in read_contents(archive).pieces}
    newline = side.newline_at(1).encode()
    parts, done = [], 0
    for place, section in was.items():
        is_archived = place in pieces and place not in here and place in there
        if is_archived and _text_under(base, section) != _text_under(other, there[place]):
            below = base.sections_between(base.widened(section).end, len(base.source))
            kept = (here[each.heading.place].start for each in below if each.heading.place in here)
            offset = max(next(kept, len(side.source)), done)
            parts += [side.source[done:offset], *(line + newline for line in pieces[place].splitlines())]
            done = offset
    return side.framing.around(b"".join((*parts, side.source[done:])))


def _first_place(data: bytes) -> str:
    """An underlined heading has two lines."""
    return parse(b"".join(data.lstrip().splitlines(keepends=True)[:2])).sections[:2][-1].heading.place


def _text_under(plan: Plan, section: Section) -> list[bytes]:
    return plan.source[section.start : plan.widened(section).end].rstrip().splitlines()


def archived_sections(base: Container[Node], side: LineTree, other: LineTree) -> list[Node]:
    """The sections of `side` that `other` may have archived: it has an archive, and lacks them."""
    if not other.plan.derived(archive_link):
        return []
    kept = {node.key for node in other.nodes}
    sections = (node for node in side.of_kind("section") if node.key in base)
    return [
        node for node in sections if all(each.key not in kept for each in under(node) if each.kind != "text")
    ]


def can_come_back(sections: list[Node]) -> set[Node]:
    """The keys of the sections that were finished, and mean the same without the others."""
    gone = {node.section for node in sections}
    whole = (node for node in sections if node.section.total and node.section.outer not in gone)
    finished = (node for node in whole if node.section.is_complete or node.key.section.is_complete)
    return {each.key for node in finished for each in under(node)}


def names_in(sections: list[Node]) -> set[str]:
    """The keys of all the names by which a need may call these sections and their tasks."""
    headings = [node.section.heading for node in sections]
    names = [each.number.label if each.number else each.name for each in headings]
    names += [each.task.id for node in sections for each in under(node) if each.kind == "task"]
    return set(map(label_key, names))


def under(node: Node) -> Iterator[Node]:
    """A node and all that is under it."""
    yield node
    for child in node.children:
        yield from under(child)
