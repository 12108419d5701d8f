"""Putting lines of one text into another, each under its own heading and parent item."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from taskman.merge.matching import Matching, gist, match
from taskman.merge.outline import BLANK, FENCED, LIST_MARKER, TOP, NoteTree

_COPIED_CHILDREN = 3


def graft(source: NoteTree, wanted: Iterable[int], target: NoteTree, matching: Matching) -> list[bytes]:
    """The target with these lines of the source. A parent that the target lacks comes along."""
    wanted = set(wanted)
    counterparts = _counterparts(source, target, matching, wanted)
    wanted = _with_their_frames(source, wanted, counterparts)
    next_place: dict[int, int] = {}  # For each parent, after its latest child.
    roots: dict[int, int] = {}
    branches: dict[int, list[int]] = defaultdict(list)
    positions: dict[int, int] = {}
    for at, parent in enumerate(source.parents):
        place = matching.places[at]
        if at in wanted:
            roots[at] = roots.get(parent, at)
            branches[roots[at]].append(at)
            if roots[at] == at:
                start = next_place.get(parent, counterparts[parent] + 1)
                positions[at] = next_place[parent] = target.end_of(start, source.ranks[at])
        elif source.ranks[at] and place is not None and target.parents[place] == counterparts.get(parent):
            next_place[parent] = place + 1
    inserts: dict[int, list[bytes]] = defaultdict(list)
    # At one position the deepest go first, so that no branch ends up under another.
    for root in sorted(branches, key=lambda root: (-source.ranks[root], root)):
        lines = [line for at in branches[root] for line in _with_blanks_above(source, at)]
        inserts[positions[root]] += lines
    result = list(target.lines)
    for position in sorted(inserts, reverse=True):
        start, lines = _joined_to_a_list(target, position, inserts[position])
        result[start:start] = lines
    return result


def mend(
    known: Sequence[bytes], unseen: Collection[int], target: Sequence[bytes], swaps: Mapping[int, int | None]
) -> list[bytes]:
    """The target with those known lines that it lacks. `swaps` replace its lines by known ones or none."""
    lines = []
    for at, line in enumerate(target):
        if at not in swaps:
            lines.append(line)
        elif (successor := swaps[at]) is not None:
            lines.append(known[successor])
    matching, source, outline = match(known, lines), NoteTree(known), NoteTree(lines)

    def is_there(at: int) -> bool:
        place = matching.places[at]
        return (
            place is not None and gist(source.parent_line(at)).words == gist(outline.parent_line(place)).words
        )

    wanted = {at for at in unseen if not is_there(at)}.difference(swaps.values())
    wanted |= _shared_by_chance(source, wanted, matching.places)
    return graft(source, wanted, outline, matching)


def _shared_by_chance(source: NoteTree, wanted: set[int], places: Sequence[int | None]) -> set[int]:
    """A few lines such as `Tests: passing` belong under both agents' headings. Many mean a renaming."""
    children: dict[int, list[int]] = {}
    for at, parent in enumerate(source.parents):
        if parent in wanted and source.ranks[at]:
            children.setdefault(parent, []).append(at)
    shared = set()
    for family in children.values():
        kept = [at for at in family if places[at] is not None]
        if len(kept) <= max(_COPIED_CHILDREN, len(family) - len(kept)):
            shared.update(kept)
    return shared


def under_own_parents(
    base: Sequence[bytes],
    side: Sequence[bytes],
    other: Sequence[bytes],
    merged: Sequence[bytes],
    clashing: Collection[bytes],
) -> Sequence[bytes]:
    """The merge, in which the lines that `side` added stand where it had them in the outline.

    `clashing` are its lines that are hidden in a conflict. Moving their children, or a code fence around
    them, would copy them, so those stay.
    """
    source, target, matching = NoteTree(side), NoteTree(merged), match(side, merged)
    edit = match(base, side, exactly=True)
    added = {at for hunk in edit.hunks for at in hunk.new if source.ranks[at]}
    counterparts = _counterparts(source, target, matching, added)
    in_merge = _by_parent(target)
    lacking, surplus = _by_parent(source) - in_merge, in_merge - _by_parent(NoteTree(other))
    hidden = [at for at, place in enumerate(matching.places) if place is None and side[at] in clashing]
    pinned = {*hidden, *(source.parents[at] for at in hidden if source.ranks[at] == FENCED)}
    strays: dict[int, int] = {}
    for at in sorted(added):
        place, parent = matching.places[at], source.parents[at]
        if place is None or target.ranks[place] != source.ranks[at]:  # A fence was left open.
            continue
        if not pinned.isdisjoint((at, *source.ancestors(at))):
            continue
        is_astray = target.parents[place] != counterparts.get(parent) and lacking[_placed(source, at)]
        if is_astray or parent in strays:
            strays[at] = place
    if not strays:
        return merged
    # An equal line that the other side wrote there stays.
    leaving = {place for place in strays.values() if surplus[_placed(target, place)]}
    leaving |= {blank for place in leaving for blank in _blanks_above(target, place)}
    rest = [line for at, line in enumerate(merged) if at not in leaving]
    return graft(source, strays, NoteTree(rest), match(side, rest))


def _placed(outline: NoteTree, at: int) -> tuple[bytes, bytes]:
    return gist(outline.parent_line(at)).words, outline.lines[at]


def _by_parent(outline: NoteTree) -> Counter[tuple[bytes, bytes]]:
    return Counter(_placed(outline, at) for at in range(len(outline.lines)))


def _counterparts(
    source: NoteTree, target: NoteTree, matching: Matching, new: Collection[int]
) -> dict[int, int]:
    """Where each line is in the target. A parent that was reworded is where its older children are."""
    found = {at: place for at, place in enumerate(matching.places) if place is not None}
    for at in reversed(range(len(source.lines))):
        if at in found and at not in new and source.ranks[at]:
            found.setdefault(source.parents[at], target.parents[found[at]])
    fresh = set(matching.fresh)
    for old, (place, *_) in (hunk for hunk in matching.hunks if len(hunk.old) == 1 and hunk.new):
        if place in fresh and source.ranks[old.start] == target.ranks[place]:
            found.setdefault(old.start, place)
    return found | {TOP: TOP}


def _with_their_frames(source: NoteTree, wanted: set[int], counterparts: Collection[int]) -> set[int]:
    """Also the parents that have gone, and all that a wanted code fence holds."""
    for at in list(wanted):
        while (at := source.parents[at]) not in counterparts and at not in wanted:
            wanted.add(at)
    fenced = (at for at, rank in enumerate(source.ranks) if rank == FENCED and source.parents[at] in wanted)
    return {at for at in (*wanted, *fenced) if source.ranks[at]}


def _blanks_above(outline: NoteTree, at: int) -> range:
    start = at
    while start and outline.ranks[start - 1] == BLANK:
        start -= 1
    return range(start, at)


def _with_blanks_above(outline: NoteTree, at: int) -> Sequence[bytes]:
    return outline.lines[_blanks_above(outline, at).start : at + 1]


def _joined_to_a_list(target: NoteTree, position: int, lines: list[bytes]) -> tuple[int, list[bytes]]:
    """Items that would go just above the blank line before a list, or at the end, go below it."""
    if position == len(target.lines) or target.ranks[position] != BLANK:
        return position, lines
    has_own_gap = not lines[0].strip()
    items = lines[1:] if has_own_gap else lines
    above = target.lines[position - 1] if position else b""
    if not has_own_gap and (LIST_MARKER.match(above) or above[:1].isspace()):
        return position, lines  # They continue the list above.
    below = target.lines[position + 1 : position + 2]
    if all(map(_is_outer_item, (items[0], *below))):
        return position + 1, items
    return position, lines


def _is_outer_item(line: bytes) -> bool:
    return bool(LIST_MARKER.match(line)) and not line[:1].isspace()
