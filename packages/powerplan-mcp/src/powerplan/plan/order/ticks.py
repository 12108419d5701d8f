"""Telling whether a version of a plan differs from an earlier one by ticks alone.

In a worker's loop it mostly does. The earlier graph then still holds, without the ticked tasks.
"""

from __future__ import annotations

from itertools import compress, count
from operator import is_not, ne

from powerplan.markdown.items import Item
from powerplan.markdown.task_line import DONE_MARKS
from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import LIVE, Box, Boxes


def ticks_between(old: Plan, new: Plan) -> set[int] | None:
    """The positions of the tasks that were ticked, and perhaps signed. None if anything else differs."""
    if old.archive is not new.archive or old.foreign != new.foreign or old.ids != new.ids:
        return None
    if len(old.sections) != len(new.sections):
        return None
    ticked = set()
    for was, now in zip(old.sections, new.sections, strict=True):
        if was.chapter is now.chapter:
            continue
        before, after = was.chapter.items, now.chapter.items
        if (was.first, was.stop, was.chapter.lines) != (now.first, now.stop, now.chapter.lines):
            return None
        read_again = compress(count(), map(is_not, before, after))
        positions = [now.first + nth for nth in read_again if _is_tick(before[nth], after[nth])]
        old_lines = old.blocks.text[was.start : was.end].split(b"\n")
        new_lines = new.blocks.text[now.start : now.end].split(b"\n")
        differing = list(compress(count(now.line), map(ne, old_lines, new_lines)))
        if differing != [now.line_of(position) for position in positions]:
            return None
        ticked.update(positions)
    return ticked


def _is_tick(old: Item, new: Item) -> bool:
    return (
        old.mark not in DONE_MARKS
        and new.mark in DONE_MARKS
        and (old.words, old.optional, old.ordered) == (new.words, new.optional, new.ordered)
        and old.markers._replace(agent=new.markers.agent) == new.markers
    )


def leaves_the_rest(ticked: set[int], old: Boxes, new: Boxes) -> bool:
    """Whether all other boxes are what they were. A tick may also close a phase, or exclude a rival."""
    if old.at.keys() != new.at.keys() or not ticked.isdisjoint(new.overview):
        return False
    for was, now in zip(old.at.values(), new.at.values(), strict=True):
        if was.role != now.role and not (now.position in ticked and _goes_whole(was, now)):
            return False
        if (was.parent and was.parent.position) != (now.parent and now.parent.position):
            return False
    return True


def _goes_whole(was: Box, now: Box) -> bool:
    if was.role == "checklist":
        return now.owner.role == "done"
    return was.role in LIVE and _is_all_done(now)


def _is_all_done(box: Box) -> bool:
    return box.role == "done" and all(map(_is_all_done, box.children))
