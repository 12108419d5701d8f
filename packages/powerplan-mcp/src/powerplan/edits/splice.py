"""Replacing whole lines, and reading the result back to see that nothing else has changed its meaning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from powerplan.errors import UnsafeEdit
from powerplan.plan.model import Framing, Plan, Task
from powerplan.plan.parse import parse


class Splice(NamedTuple):
    start: int
    end: int
    data: bytes
    tasks: int | None = None
    """How many tasks or backlog items the new bytes must turn out to hold, if that is known."""
    headings: int | None = None
    keeps: Sequence[Task] = ()
    """The tasks that those are, if they are to keep their ids."""


class MadeSplice(NamedTuple):
    """A splice that was made, and what it took out and put in."""

    offset: int
    """In the new plan."""
    old: bytes
    new: bytes
    gone: list[Task]
    fresh: list[Task]


class Outcome:
    def __init__(self, before: Plan, after: Plan, hunks: list[MadeSplice]) -> None:
        self.before = before
        self.after = after
        self.hunks = hunks
        self.gone = [task for hunk in hunks for task in hunk.gone]
        """The tasks whose lines were rewritten, moved or removed, as they were."""
        self.fresh = [task for hunk in hunks for task in hunk.fresh]
        """The tasks whose lines were written, as they are."""
        self.added = [task for hunk in hunks if not hunk.old for task in hunk.fresh]
        self._rewritten = {
            hunk.gone[0]: hunk.fresh[0] for hunk in hunks if len(hunk.gone) == len(hunk.fresh) == 1
        }

    def now(self, task: Task) -> Task:
        """A task of the old plan as it is in the new one; as it was, if it is gone."""
        return self._rewritten.get(task) or self.after.by_id.now.get(task.id, task)


class Misread(Exception):
    """The new bytes do not read as intended."""


def try_out(
    before: Plan, splices: Sequence[Splice], framing: Framing, like: Plan
) -> tuple[Outcome, list[Task]]:
    """What the splices, in order, would make of a plan; and the tasks whose id would no longer be theirs."""
    after = parse(framing.around(_spliced(before.source, splices)), like)
    hunks = []
    shifted = []
    done = shift = 0
    for splice in splices:
        shifted += _compare_kept(before, after, done, splice.start, shift)
        start = splice.start + shift
        end = start + len(splice.data)
        gone, fresh = before.tasks_between(splice.start, splice.end), after.tasks_between(start, end)
        headings = len(after.sections_between(start, end))
        if splice.tasks not in (None, len(fresh)) or splice.headings not in (None, headings):
            raise Misread
        shifted += [old for old, new in zip(splice.keeps, fresh, strict=False) if old.id != new.id]
        if (replaced := before.source[splice.start : splice.end]) != splice.data:
            hunks.append(MadeSplice(start, replaced, splice.data, gone, fresh))
        done, shift = splice.end, end - splice.end
    shifted += _compare_kept(before, after, done, len(before.source), shift)
    return Outcome(before, after, [] if after.data == before.data else hunks), shifted


def _spliced(source: bytes, splices: Sequence[Splice]) -> bytes:
    view, done = memoryview(source), 0
    parts: list[bytes | memoryview] = []
    for splice in splices:
        if splice.start < done:
            raise Misread
        parts += (view[done : splice.start], splice.data)
        done = splice.end
    return b"".join((*parts, view[done:]))


def _compare_kept(before: Plan, after: Plan, start: int, end: int, shift: int) -> list[Task]:
    """Kept bytes must hold the tasks and headings that they did. Gives those with another id now."""
    old, new = before.tasks_between(start, end), after.tasks_between(start + shift, end + shift)
    headings = before.sections_between(start, end), after.sections_between(start + shift, end + shift)
    if len(old) != len(new) or len(headings[0]) != len(headings[1]):
        raise Misread
    if old and _depth(old[0]) != _depth(new[0]):
        raise UnsafeEdit(
            f"Line {old[0].line} is indented unevenly, and would come under another task.",
            "Line it up with the tasks that it belongs beside, and try again.",
        )
    return [was for was, now in zip(old, new, strict=True) if was.id != now.id]


def _depth(task: Task) -> int:
    return 1 + _depth(task.parent) if task.parent else 0
