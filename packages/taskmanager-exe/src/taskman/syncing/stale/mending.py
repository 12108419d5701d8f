"""Putting dropped lines back into a text."""

from collections.abc import Collection, Mapping, Sequence

from taskman.merge.grafting import graft
from taskman.merge.lines import Lines
from taskman.merge.matching import gist, match
from taskman.merge.outline import NoteTree

_COPIED_CHILDREN = 3


def mend(
    known: Lines, unseen: Collection[int], target: Lines, swaps: Mapping[int, int | None]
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
