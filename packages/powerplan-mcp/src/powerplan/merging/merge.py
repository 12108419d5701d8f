"""From three versions of a plan to one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from planwork_core.diff import common_start
from powerplan.errors import UnreadablePlan
from powerplan.identity.matching import match_additions, match_with_base
from powerplan.identity.tree import LineTree, Node, untouched_places
from powerplan.merging.archives import merge_archives, with_edited_iterations
from powerplan.merging.fields import pick
from powerplan.merging.ordering import Side
from powerplan.merging.placement import NodePlacement
from powerplan.merging.render import RenderedNode, Rendering
from powerplan.plan.archive_format import archive_link, is_archive
from powerplan.plan.model import Framing, Plan, Task
from powerplan.plan.order import written
from powerplan.plan.order.solved import order_of
from powerplan.plan.parse import parse

_ENDING = re.compile(rb"\r\n|\r|\n")
_CONFLICT = re.compile(rb"(?m)^<{7,} ")

ArchiveReader = Callable[[Side, str], bytes | None]


class Merged(NamedTuple):
    data: bytes
    conflicts: int
    """How many stretches of `data` were in conflict."""


class _Stretch(NamedTuple):
    ours: str
    theirs: str
    base: str = ""


def merge_plans(
    base: bytes,
    ours: bytes,
    theirs: bytes,
    *,
    marker_size: int = 7,
    prefer: Side | None = None,
    show_base: bool = False,
    read_archive: ArchiveReader | None = None,
) -> Merged:
    """Merge two plans that descend from `base`, which is empty if they have no common ancestor.

    `prefer` settles each conflict for one side instead of marking it. `show_base` is git's `diff3` style.
    `read_archive(side, name)` gives a side's archive, so that what one side archived and the other edited can
    merge. Raises `UnreadablePlan` for a version that cannot be read as tasks.
    """
    _refuse_conflicted(base, ours, theirs)
    if is_archive(ours) and is_archive(theirs):
        return Merged(merge_archives(base, ours, theirs), 0)
    versions, newline = _with_one_ending(base, ours, theirs)
    plans = _parsed(versions)
    stretches = _merged(plans)
    if read_archive and _count_conflicts(stretches) and any(map(archive_link, plans[1:])):
        stretches = _merged(_with_edited_iterations(plans, read_archive))
    if prefer:
        text = "".join(getattr(stretch, prefer) for stretch in stretches)
    else:
        text = _with_markers(stretches, marker_size, newline.decode(), show_base)
    boms, final_newlines = zip(*(plan.framing for plan in plans), strict=True)
    framing = Framing(pick(*boms), pick(*final_newlines))
    return Merged(framing.around(text.encode()), _count_conflicts(stretches))


def _merged(plans: Sequence[Plan]) -> list[_Stretch]:
    untouched = untouched_places(plans)
    base, ours, theirs = (LineTree(plan, untouched) for plan in plans)
    match_with_base(base, ours)
    match_with_base(base, theirs)
    match_additions(ours, theirs)
    stretches = _checked(NodePlacement(base, ours, theirs), ours.plan, theirs.plan)
    return _all_in_conflict(*plans) if stretches is None else stretches


def _count_conflicts(stretches: list[_Stretch]) -> int:
    return sum(each.ours != each.theirs for each in stretches)


def _with_edited_iterations(plans: Sequence[Plan], read_archive: ArchiveReader) -> list[Plan]:
    base, ours, theirs = plans

    def restored(name: Side, side: Plan, other: Plan) -> bytes:
        link = archive_link(side)
        archive = read_archive(name, link.name) if link else None
        return with_edited_iterations(base, side, other, archive) if archive else side.data

    return _parsed([base.data, restored("ours", ours, theirs), restored("theirs", theirs, ours)])


def _refuse_conflicted(base: bytes, *sides: bytes) -> None:
    """Refuse a base with merge marks, as after a criss-cross merge: each side would seem to remove a task."""
    if len(_CONFLICT.findall(base)) > min(len(_CONFLICT.findall(side)) for side in sides):
        raise UnreadablePlan(
            "The common ancestor holds an unresolved conflict.", "Merge these versions line by line."
        )


def _with_one_ending(*versions: bytes) -> tuple[list[bytes], bytes]:
    """The versions in the line ending of the result, and that ending."""
    usual = [_usual_ending(data) for data in versions]
    known = next(filter(None, usual), b"\n")
    newline = pick(*(each or known for each in usual))
    pairs = zip(versions, usual, strict=True)
    return [data if ending == newline else _ENDING.sub(newline, data) for data, ending in pairs], newline


def _usual_ending(data: bytes) -> bytes | None:
    if b"\r" not in data:
        return b"\n" if b"\n" in data else None
    counts: Counter[bytes] = Counter(_ENDING.findall(data))
    return counts.most_common(1)[0][0]


def _parsed(versions: Sequence[bytes]) -> list[Plan]:
    base = parse(versions[0])
    return [base, *(parse(data, base) for data in versions[1:])]


def _checked(placement: NodePlacement, ours: Plan, theirs: Plan) -> list[_Stretch] | None:
    """The merge, after reading it back. None if it has a fault that no conflict would show."""
    rendering = Rendering(placement)
    pieces = rendering.pieces()
    if not placement.are_met_by({piece.key for piece in pieces}):
        return None
    if _is_clean(pieces):
        plan = parse("".join(piece.lead + piece.ours for piece in pieces).encode(), ours)
        keys = _read_back(plan, pieces)
        if keys is None:
            return None
        if faulty := set(_newly_faulty(plan, (ours, theirs), placement)):
            pieces = rendering.pieces({keys[task] for task in faulty if task in keys})
            if _is_clean(pieces):
                return None
    return list(_stretches(pieces))


def _is_clean(pieces: list[RenderedNode]) -> bool:
    return all(piece.ours == piece.theirs for piece in pieces)


def _read_back(plan: Plan, pieces: list[RenderedNode]) -> dict[Task, Node] | None:
    """The key of each task, if the tasks and their nesting are those that were meant."""
    keys: dict[Task, Node] = {}
    end = 0
    for piece in pieces:
        start = end + len(piece.lead)
        end = start + len(piece.ours.encode())
        found = plan.tasks_between(start, end)
        if len(found) != (1 if piece.key.kind == "task" else piece.key.folded_tasks):
            return None
        if piece.key.kind == "task":
            task = found[0]
            holder = piece.holder if piece.holder.kind == "task" else None
            if (keys.get(task.parent) if task.parent else None) is not holder:
                return None
            keys[task] = piece.key
    return keys


def _newly_faulty(plan: Plan, sides: Sequence[Plan], placement: NodePlacement) -> Iterator[Task]:
    """Tasks with a repeated id, an unknown reference or a cycle, which neither side had on its own."""
    # Each is looked for in the result first, which mostly has none.
    if doubled := _with_repeated_id(plan):
        known = {task.markers.id for side in sides for task in _with_repeated_id(side)}
        yield from (task for task in doubled if task.markers.id not in known)
    if broken := [
        each for each in plan.derived(written.unknown_references) if not placement.is_archived(each)
    ]:
        unknown = {each.target for side in sides for each in side.derived(written.unknown_references)}
        yield from filter(None, (plan.by_id.get(each.task) for each in broken if each.target not in unknown))
    if plan.derived(written.references) and (knots := _knots(plan)):
        knotted = {task.id for side in sides for knot in _knots(side) for task in knot}
        yield from (task for knot in knots if knotted.isdisjoint(each.id for each in knot) for task in knot)


def _knots(plan: Plan) -> list[list[Task]]:
    return [[plan.entries[node] for node in knot if node < len(plan.ids)] for knot in order_of(plan).knots]


def _with_repeated_id(plan: Plan) -> list[Task]:
    return [task for task in plan.entries if task.markers.id not in (None, task.id)]


def _stretches(pieces: list[RenderedNode]) -> Iterator[_Stretch]:
    for agreed, group in groupby(pieces, key=lambda piece: piece.ours == piece.theirs):
        first, *rest = group
        yield _Stretch(first.lead, first.lead)
        ours = first.ours + "".join(piece.lead + piece.ours for piece in rest if piece.ours or agreed)
        theirs = first.theirs + "".join(piece.lead + piece.theirs for piece in rest if piece.theirs or agreed)
        yield _Stretch(ours, theirs, "" if agreed else "".join(piece.base for piece in (first, *rest)))


def _all_in_conflict(base: Plan, ours: Plan, theirs: Plan) -> list[_Stretch]:
    """Both sides as they are, from the first line in which they differ to the last."""
    one, other = (plan.source.splitlines(keepends=True) for plan in (ours, theirs))
    start = common_start(one, other)
    end = common_start(one[start:][::-1], other[start:][::-1])
    was = base.source.splitlines(keepends=True)
    middle = was[common_start(was, one[:start]) :]
    middle = middle[: len(middle) - common_start(middle[::-1], one[::-1][:end])]
    above, below = b"".join(one[:start]).decode(), b"".join(one[len(one) - end :]).decode()
    our_text, their_text = (b"".join(lines[start : len(lines) - end]).decode() for lines in (one, other))
    conflict = _Stretch(our_text, their_text, b"".join(middle).decode())
    return [_Stretch(above, above), conflict, _Stretch(below, below)]


def _with_markers(stretches: Iterable[_Stretch], size: int, newline: str, show_base: bool) -> str:
    parts = []
    for ours, theirs, base in stretches:
        if ours == theirs:
            parts.append(ours)
        else:
            parts += ("<" * size, " ours", newline, ours)
            if show_base:
                parts += ("|" * size, " base", newline, base)
            parts += ("=" * size, newline, theirs, ">" * size, " theirs", newline)
    return "".join(parts)
