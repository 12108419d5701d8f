"""The order of what a section or a task holds, given each side's additions and moves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from planwork_core.diff import longest_rising
from powerplan.identity.tree import Node
from powerplan.plan.order.numerals import numeric

Side = Literal["ours", "theirs"]


class Place(NamedTuple):
    key: Node
    only: Side | None = None
    """The side of a conflict that it stands on."""


def merged_order(
    base: Sequence[Node], ours: Sequence[Node], theirs: Sequence[Node], belongs: Callable[[Node], bool]
) -> list[Place]:
    """The keys that belong here. What a side put in a new place follows the line that it follows there."""
    positions = {node: position for position, node in enumerate(base)}
    (our_gaps, our_keys), (their_gaps, their_keys) = (_placed(each, positions) for each in (ours, theirs))
    gap_of_ours = {node.key: gap for gap, nodes in our_gaps.items() for node in nodes}
    places = []
    for gap in range(-1, len(base)):
        above = base[gap] if gap >= 0 else None
        if above and above not in our_keys and above not in their_keys and belongs(above):
            places.append(Place(above))
        if gap in our_gaps or gap in their_gaps:
            mine = [node for node in our_gaps[gap] if belongs(node.key)]
            yours = [n for n in their_gaps[gap] if belongs(n.key) and gap_of_ours.get(n.key, gap) == gap]
            places += _interleaved(above, mine, yours)
    return places


def _placed(nodes: Sequence[Node], positions: dict[Node, int]) -> tuple[dict[int, list[Node]], set[Node]]:
    """Those that were added or moved, by the position in the base that they follow; and their keys."""
    unmoved = set(longest_rising(positions[node.key] for node in nodes if node.key in positions))
    gaps: dict[int, list[Node]] = defaultdict(list)
    gap = -1
    for node in nodes:
        if positions.get(node.key) in unmoved:
            gap = positions[node.key]
        else:
            gaps[gap].append(node)
    return gaps, {node.key for nodes in gaps.values() for node in nodes}


def _interleaved(above: Node | None, ours: list[Node], theirs: list[Node]) -> Iterator[Place]:
    """Both sides' runs for one gap. What they share stands once, where we have it."""
    shared = {node.key for node in ours} & {node.key for node in theirs}
    runs: dict[Node | None, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
    for position, nodes in enumerate((ours, theirs)):
        after = None
        for node in nodes:
            if node.key in shared:
                after = node.key
            else:
                runs[after][position].append(node)
    yield from _both_runs(above, *runs[None])
    for node in ours:
        if node.key in shared:
            yield Place(node.key)
            yield from _both_runs(node, *runs[node.key])


def _both_runs(above: Node | None, ours: list[Node], theirs: list[Node]) -> Iterator[Place]:
    same = _same_start(ours, theirs)
    yield from (Place(node.key) for node in ours[:same])
    above, ours, theirs = ours[same - 1] if same else above, ours[same:], theirs[same:]
    if ours and theirs and ours[0].continues_literal and theirs[0].continues_literal:
        # Two notes can simply follow each other. Two pieces of code cannot.
        yield from (Place(node.key, "ours" if node.is_own else None) for node in ours)
        yield from (Place(node.key, "theirs" if node.is_own else None) for node in theirs)
    else:
        for run in sorted(filter(None, (ours, theirs)), key=lambda run: _rank(above, run[0])):
            yield from (Place(node.key) for node in run)


def _same_start(ours: list[Node], theirs: list[Node]) -> int:
    """How many new lines of text both runs begin with, short of a code block in which they part."""
    count = 0
    for one, other in zip(ours, theirs, strict=False):
        if not (
            one.kind == other.kind == "text" and one.is_own and other.is_own and one.words == other.words
        ):
            while count and ours[count].continues_literal:
                count -= 1
            break
        count += 1
    return count


def _rank(above: Node | None, first: Node) -> tuple[object, ...]:
    """Tasks stay with the tasks above, an iteration with its major, and the backlog last."""
    if first.kind != "section":
        return ((first.kind == "task") != (above is not None and above.kind == "task"),)
    heading = first.section.heading
    return heading.kind == "backlog", -heading.level, numeric(heading.version or "")
