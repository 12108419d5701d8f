"""Taking what a draft adds to a plan, in such a way that nothing that was there can change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from powerplan.edits.draft import Draft
from powerplan.edits.splice import Outcome, Splice
from powerplan.errors import UnsafeEdit
from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import PLACEHOLDER
from powerplan.plan.order.solved import order_of

ADDABLE = ("id", "needs", "files", "cost")
"""The markers that an existing line may gain. The others would change who does a task, or whether."""

_MARKER = re.compile(rb"(?i)[ \t]*(\[(?:%s) ?:[^\[\]]*\])" % "|".join(ADDABLE).encode())


class _Line(NamedTuple):
    start: int
    end: int
    text: bytes
    """Without its ending."""

    @property
    def words(self) -> bytes:
        return _MARKER.sub(b"", self.text).rstrip()

    @property
    def markers(self) -> set[bytes]:
        return set(_MARKER.findall(self.text))

    def __str__(self) -> str:
        return repr(self.text.decode().strip()[:300])


def add_to(draft: Draft, wanted: Plan, *, new_lines: bool) -> None:
    """Splice in the markers that `wanted` adds to lines and, with `new_lines`, the lines between them."""
    plan, offered = draft.plan, iter(_lines(wanted))
    done = 0
    for kept in _lines(plan):
        if words := kept.words:
            if new_lines and words.endswith(f"[ ] {PLACEHOLDER}".encode()):
                continue
            between, same = _up_to(words, offered)
            if same is None or not same.markers >= kept.markers:
                raise UnsafeEdit(f"The line {kept} was changed, moved or removed.", "Put it back as it was.")
            _fill(draft, done, kept.start, between, new_lines)
            if same.markers != kept.markers:
                draft.splice(Splice(kept.start, kept.end, _joined(plan, kept.end, [same])))
            done = kept.end
    _fill(draft, done, len(plan.source), list(offered), new_lines)


def require_same_tasks(outcome: Outcome) -> None:
    """Lines that are kept can still be read otherwise, as below a new heading or after a marker."""
    for task in outcome.before.entries if outcome.hunks else ():
        now = outcome.now(task)
        parent = task.parent and outcome.now(task.parent)
        if task.words == PLACEHOLDER:
            continue
        if now is task or (now.words, now.mark) != (task.words, task.mark):
            raise UnsafeEdit(
                f"The task {task.words!r} would read otherwise.", "Markers go at the line's end."
            )
        if now.parent is not parent or now.section.title != task.section.title:
            raise UnsafeEdit(
                f"The task {task.words!r} would have another place.", "Add nothing above it there."
            )
        if task.id in (task.markers.id, task.item.label) and now.id != task.id:
            raise UnsafeEdit(f"The task {task.id} would lose that id.", "Give it no other.")


def require_same_roles(outcome: Outcome) -> None:
    """A marker can make a task of a criterion, and that would be handed out."""
    before, after = (order_of(plan, unattended=True) for plan in (outcome.before, outcome.after))
    for task in outcome.gone:
        was, now = before.box(task), after.box(outcome.now(task))
        if was and now and was.role not in ("work", "placeholder", now.role):
            raise UnsafeEdit(f"The box {task.words!r} is no task of its own.", "Give it no marker.")


def _lines(plan: Plan) -> Iterator[_Line]:
    start = 0
    for line in plan.source.splitlines(keepends=True):
        yield _Line(start, start := start + len(line), line.rstrip(b"\r\n"))


def _up_to(words: bytes, lines: Iterator[_Line]) -> tuple[list[_Line], _Line | None]:
    passed: list[_Line] = []
    for line in lines:
        if line.words == words:
            return passed, line
        passed.append(line)
    return passed, None


def _fill(draft: Draft, start: int, end: int, lines: list[_Line], is_allowed: bool) -> None:
    """Blank lines stay as they were, unless there is more between two kept lines."""
    new = next((line for line in lines if line.text.strip()), None)
    if new and not is_allowed:
        raise UnsafeEdit(f"The line {new} is new.", "Take it out, and only add markers.")
    if new or draft.plan.source[start:end].strip():
        draft.splice(Splice(start, end, _joined(draft.plan, end, lines)))


def _joined(plan: Plan, offset: int, lines: list[_Line]) -> bytes:
    return b"".join(line.text + plan.newline_at(offset).encode() for line in lines)
