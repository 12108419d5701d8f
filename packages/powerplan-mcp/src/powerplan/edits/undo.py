"""Recording a change so that it can be found, and taken back, after the lines around it have moved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypedDict
from zlib import crc32

from powerplan.edits.draft import Draft
from powerplan.edits.splice import MadeSplice, Outcome, Splice
from powerplan.errors import Stale
from powerplan.identity.similarity import is_alike
from powerplan.plan.model import Plan
from powerplan.plan.parse import parse

_CONTEXT_LINES = 3
_BLANK = ""


class _PatchBasics(TypedDict):
    offset: int
    old: str
    new: str
    ids: list[str]
    """Of the tasks in `new`."""
    place: str | None
    """The section that it lies in, unless its own ids or heading tell it apart."""
    above: list[str]
    """Keys of the lines around it, nearest first."""
    below: list[str]


class Patch(_PatchBasics, total=False):
    old_ids: list[str]
    """Of the tasks in `old`. Format 1 lacks them."""


def record(outcome: Outcome) -> list[Patch]:
    return [_patch(outcome.after, hunk) for hunk in outcome.hunks]


def _patch(plan: Plan, hunk: MadeSplice) -> Patch:
    start = min(hunk.offset, len(plan.source))
    end = start + len(hunk.new)
    distinct = hunk.fresh or plan.sections_between(start, end)
    return {
        "offset": start,
        "old": hunk.old.decode(),
        "new": hunk.new.decode(),
        "ids": [task.id for task in hunk.fresh],
        "old_ids": [task.id for task in hunk.gone],
        "place": None if distinct else _place(plan, start),
        "above": list(_keys_above(plan, start)),
        "below": list(_keys_below(plan, end)),
    }


def take_back(draft: Draft, patches: Sequence[Patch], *, untouched: bool) -> None:
    """Draft the reverse of a change. `untouched` says that the plan is just as the change left it."""
    plan = draft.plan
    spans = []
    for patch in patches:
        if not untouched and not patch["new"] and _is_doubled(plan, patch, patches):
            raise _edited_since(patch)
        start = patch["offset"] if untouched else _locate(plan, patch)
        if not untouched and not patch["new"] and _has_stand_in(plan, patch, start):
            raise _edited_since(patch)
        spans.append((start, start + len(patch["new"].encode())))
    for patch, (start, end) in zip(patches, spans, strict=True):
        if not patch["old"] and not untouched and _has_grown(plan, start, end, spans):
            if any(section.kind == "backlog" for section in plan.sections_between(start, end)):
                continue  # Others have put items there since, so the heading is theirs now.
            raise _edited_since(patch)
        draft.splice(Splice(start, end, patch["old"].encode()))


def is_taken_back(plan: Plan, patches: Sequence[Patch]) -> bool:
    """Whether all that a change removed is back already, as after `git checkout`."""
    return all(not patch["new"] and _is_back(plan, patch) for patch in patches)


def _is_doubled(plan: Plan, patch: Patch, patches: Sequence[Patch]) -> bool:
    """Part of what it removed is back. What it only moved does not count."""
    moved = {id for each in patches for id in each["ids"]}
    return any(id not in moved and plan.by_id.position(id) is not None for id in patch.get("old_ids", ()))


def _has_stand_in(plan: Plan, patch: Patch, offset: int) -> bool:
    """Whether a task like the removed one has appeared in its place."""
    removed = parse(patch["old"].lstrip(" \t>").encode()).tasks[:1]
    below = plan.count_above(offset)
    strangers = (
        task
        for task in plan.entries[max(below - 1, 0) : below + 1]
        if f"={task.id}" not in (*patch["above"], *patch["below"])
    )
    return any(is_alike(old.words, new.words) for new in strangers for old in removed)


def _is_back(plan: Plan, patch: Patch) -> bool:
    if "old_ids" in patch:
        return bool(patch["old_ids"]) and all(plan.by_id.position(id) is not None for id in patch["old_ids"])
    sections = (each for each in plan.sections if each.heading.place == patch["place"])
    return any(patch["old"].encode() in plan.source[each.start : each.end] for each in sections)


def _locate(plan: Plan, patch: Patch) -> int:
    size = len(patch["new"].encode())
    scored = [(_likeness(plan, patch, start, start + size), start) for start in _candidates(plan, patch)]
    # Of two gaps alike, the lower: what was put between them belongs to the line above.
    likeness, start = max(scored, default=(-1, 0))
    if likeness < (0 if size and len(scored) == 1 else 1):
        raise _edited_since(patch)
    return start


def _candidates(plan: Plan, patch: Patch) -> Iterator[int]:
    new = patch["new"].encode()
    if patch["ids"]:
        first = plan.by_id.get(patch["ids"][0])
        reach = [(max(first.bullet - len(new), 0), first.bullet)] if first else []
    else:
        reach = [
            (each.start, each.end) for each in plan.sections if patch["place"] in (None, each.heading.place)
        ]
    for low, high in reach:
        start = plan.line_start(low)
        while start <= high:
            if (
                plan.source.startswith(new, start)
                and patch["place"] in (None, _place(plan, start))
                and patch["ids"] == [task.id for task in plan.tasks_between(start, start + len(new))]
            ):
                yield start
            start = plan.line_end(start) if start < len(plan.source) else high + 1


def _likeness(plan: Plan, patch: Patch, start: int, end: int) -> int:
    score = 0
    for then, now in ((patch["above"], _keys_above(plan, start)), (patch["below"], _keys_below(plan, end))):
        for distance, (was, key) in enumerate(zip(then, now, strict=False)):
            if was == key:
                score += (1 if key == _BLANK else 8) * (_CONTEXT_LINES - distance)
    if start == end and _splits_a_task(plan, patch, start):
        return -1
    return score


def _splits_a_task(plan: Plan, patch: Patch, offset: int) -> bool:
    """Whether the removed lines, put back here, would take over lines that belong to a task above."""
    indent = len(patch["old"]) - len(patch["old"].lstrip(" \t>"))
    following = plan.source[offset : plan.line_end(offset)]
    is_deeper = len(following) - len(following.lstrip(b" \t>")) > indent
    return is_deeper and plan.task_around(offset) is not None


def _has_grown(plan: Plan, start: int, end: int, spans: Sequence[tuple[int, int]]) -> bool:
    """Whether others have written under a task or a heading that the change added."""
    ends = [task.end for task in plan.tasks_between(start, end)]
    ends += [each.end for each in plan.sections_between(start, end) if each.kind != "major"]
    for ours_start, ours_end in sorted(spans):
        if ours_start == end:
            end = ours_end
    return bool(plan.source[end : max(ends, default=0)].strip(b" \t\r\n-"))


def _edited_since(patch: Patch) -> Stale:
    line = (patch["new"].strip() or patch["old"].strip()).partition("\n")[0].strip()
    return Stale(
        f"The lines of that change have been edited since: {line[:120]!r}.",
        "Nothing was undone. See log for who did, and make the correction directly.",
    )


def _place(plan: Plan, offset: int) -> str:
    return plan.section_at(max(offset - 1, 0)).heading.place


def _keys_above(plan: Plan, offset: int) -> Iterator[str]:
    for _ in range(_CONTEXT_LINES):
        if offset == 0:
            yield "edge"
            return
        offset = plan.line_start(offset - 1)
        yield _line_key(plan, offset)


def _keys_below(plan: Plan, offset: int) -> Iterator[str]:
    for _ in range(_CONTEXT_LINES):
        if offset >= len(plan.source):
            yield "edge"
            return
        yield _line_key(plan, offset)
        offset = plan.line_end(offset)


def _line_key(plan: Plan, start: int) -> str:
    """Stays the same when a task is ticked or reworded, or an iteration started."""
    end = plan.line_end(start)
    if tasks := plan.tasks_between(start, end):
        return f"={tasks[0].id}"
    sections = plan.sections_between(start, end)
    text = sections[0].heading.place.encode() if sections else plan.source[start:end].strip()
    return f"{crc32(text):x}" if text else _BLANK
