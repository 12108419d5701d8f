"""An edit as a set of whole-line splices, checked by reading the result back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from powerplan.edits.placing import Spot, above_blank_lines, is_blank_line, remargined
from powerplan.errors import UnsafeEdit
from powerplan.markdown.lines import TaskLine
from powerplan.model import Plan, Task
from powerplan.parsing import parse


class Splice(NamedTuple):
    start: int
    end: int
    data: bytes
    tasks: int | None = None
    """How many tasks or backlog items the new bytes must turn out to hold, if that is known."""
    headings: int | None = None
    keeps: Task | None = None
    """The task that the first of them is, and whose id it must keep."""


class Hunk(NamedTuple):
    """A splice that was made, and what it took out and put in."""

    offset: int
    """In the new plan."""
    old: bytes
    new: bytes
    gone: list[Task]
    fresh: list[Task]


class Outcome(NamedTuple):
    before: Plan
    after: Plan
    hunks: list[Hunk]

    @property
    def gone(self) -> list[Task]:
        """The tasks whose lines were rewritten, moved or removed, as they were."""
        return [task for hunk in self.hunks for task in hunk.gone]

    @property
    def fresh(self) -> list[Task]:
        """The tasks whose lines were written, as they are."""
        return [task for hunk in self.hunks for task in hunk.fresh]

    @property
    def added(self) -> list[Task]:
        return [task for hunk in self.hunks if not hunk.old for task in hunk.fresh]

    def now(self, task: Task) -> Task:
        """A task of the old plan as it is in the new one; as it was, if it is gone."""
        for hunk in self.hunks:
            if hunk.gone and hunk.gone[0] is task and hunk.fresh:
                return hunk.fresh[0]
        return self.after.by_id.get(task.id, task)


class _Misread(Exception):
    """The new bytes do not read as intended."""


class Draft:
    """Collects changes against one version of a plan."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._lines: dict[Task, TaskLine] = {}
        self._removed: dict[Task, None] = {}
        self._splices: list[Callable[[bool], Splice]] = []
        """Each is told whether to set its lines apart with blank ones."""

    def line(self, task: Task) -> TaskLine:
        """A task's first line, with the changes so far."""
        return self._lines.get(task) or self.plan.first_line(task)

    def rewrite(self, task: Task, line: TaskLine) -> None:
        self._lines[task] = line

    def remove(self, task: Task) -> None:
        """With all that is nested in it."""
        self._removed[task] = None

    def add(self, spot: Spot, lines: Sequence[TaskLine]) -> None:
        self.insert(
            spot.offset, [str(spot.nth(n).dress(line)) for n, line in enumerate(lines)], tasks=len(lines)
        )

    def move(self, task: Task, spot: Spot, *, keep_id: bool = True) -> None:
        """With all that is nested in it."""
        self.remove(task)
        plan = self.plan

        def splice(apart: bool) -> Splice:
            old, new = plan.first_line(task), spot.dress(self.line(task))
            rest = plan.source[plan.line_end(task.bullet) : task.end].splitlines()
            lines = [
                str(new),
                *(remargined(each.decode(), old.inner_margin, new.inner_margin) for each in rest),
            ]
            data = self._joined(spot.offset, lines, apart)
            count = 1 + len(plan.nested_in(task))
            return Splice(spot.offset, spot.offset, data, count, 0, task if keep_id else None)

        self._splices.append(splice)

    def insert(
        self, offset: int, lines: Sequence[str], tasks: int | None = 0, headings: int | None = 0
    ) -> None:
        self._splices.append(
            lambda apart: Splice(offset, offset, self._joined(offset, lines, apart), tasks, headings)
        )

    def insert_paragraph(
        self, offset: int, lines: Sequence[str], tasks: int | None = 0, headings: int | None = 0
    ) -> None:
        """With a blank line on each side, unless there is one or the file ends."""
        plan = self.plan
        above = offset > 0 and not is_blank_line(plan, plan.line_start(offset - 1))
        below = offset < len(plan.source) and not is_blank_line(plan, offset)
        self.insert(offset, [*[""] * above, *lines, *[""] * below], tasks, headings)

    def replace_text(self, start: int, end: int, text: str) -> None:
        """Replace a part of a heading or a line of prose."""
        plan = self.plan
        first, last = plan.line_start(start), plan.line_end(end)
        self.splice(Splice(first, last, plan.source[first:start] + text.encode() + plan.source[end:last]))

    def splice(self, splice: Splice) -> None:
        self._splices.append(lambda apart: splice)

    def finish(self) -> Outcome:
        """The new plan. Ids that the edit would shift, or that it refers to, are written into their lines."""
        # Markdown can join what a removal brings together, or take new lines into the block above them.
        for apart in (False, True):
            with suppress(_Misread):
                return self._settle(apart)
        raise UnsafeEdit(
            "Those lines would not read as intended there, or would change what is a task or a heading.",
            "Look for an unclosed code fence or comment with check_plan, or reword text that is Markdown.",
        )

    def _settle(self, apart: bool) -> Outcome:
        after = self.plan
        while True:
            splices = sorted(self._all_splices(apart), key=lambda splice: splice[:2])
            after = parse(self.plan.framing.around(self._spliced(splices)), after)
            hunks, shifted = self._compare(splices, after)
            outcome = Outcome(self.plan, after, hunks)
            # Ids of nested tasks follow from their parent's.
            unpinned = [task for task in shifted if task.parent not in shifted]
            pins = [
                task for task in (*unpinned, *self._newly_referred(outcome)) if self._can_pin(task, splices)
            ]
            if not pins:
                return outcome
            for task in pins:
                self.rewrite(task, self.line(task).with_markers({"id": task.id}))

    def _all_splices(self, apart: bool) -> Iterator[Splice]:
        plan = self.plan
        yield from (splice(apart) for splice in self._splices)
        for task, line in self._lines.items():
            if not self._is_removed(task):
                start, end = plan.line_start(task.bullet), plan.line_end(task.bullet)
                data = (str(line) + plan.newline_at(end)).encode()
                if data != plan.source[start:end]:
                    yield Splice(start, end, data, 1, 0, task)
        yield from self._removals(apart)

    def _removals(self, apart: bool) -> Iterator[Splice]:
        plan = self.plan
        spans: list[list[int]] = []
        for start, end in sorted((plan.line_start(task.bullet), task.end) for task in self._removed):
            if spans and start <= spans[-1][1]:
                spans[-1][1] = max(end, spans[-1][1])
            else:
                spans.append([start, end])
        filled = {splice(False).start for splice in self._splices}
        for start, end in spans:
            if end == len(plan.source) and not plan.framing.final_newline and not filled & {start, end}:
                yield Splice(max([above_blank_lines(plan, start), *filled]), end, b"")
            elif apart:
                margin = plan.text_between(start, plan.line_end(start))
                quotes = margin[: len(margin) - len(margin.lstrip(" \t>"))].rstrip()
                yield Splice(start, end, (quotes + plan.newline_at(end)).encode())
            else:
                yield Splice(start, end, b"")

    def _joined(self, offset: int, lines: Sequence[str], apart: bool) -> bytes:
        newline = self.plan.newline_at(offset)
        if apart:
            lines = ["", *lines, *[""] * (offset < len(self.plan.source))]
        return "".join(line + newline for line in lines).encode()

    def _spliced(self, splices: Sequence[Splice]) -> bytes:
        source, parts, done = memoryview(self.plan.source), list[bytes | memoryview](), 0
        for splice in splices:
            if splice.start < done:
                raise _Misread
            parts += (source[done : splice.start], splice.data)
            done = splice.end
        return b"".join((*parts, source[done:]))

    def _compare(self, splices: Sequence[Splice], after: Plan) -> tuple[list[Hunk], dict[Task, None]]:
        """The hunks, and the tasks whose id is no longer theirs."""
        before = self.plan
        hunks = []
        shifted: dict[Task, None] = {}
        done = shift = 0
        for splice in (*splices, Splice(len(before.source), len(before.source), b"")):
            start = splice.start + shift
            old, new = before.tasks_between(done, splice.start), after.tasks_between(done + shift, start)
            old_headings = before.sections_between(done, splice.start)
            if len(old) != len(new) or len(old_headings) != len(after.sections_between(done + shift, start)):
                raise _Misread
            if before.ids[old.start : old.stop] != after.ids[new.start : new.stop]:
                pairs = zip(old, new, strict=True)
                shifted |= {
                    before.entries[was]: None for was, now in pairs if before.ids[was] != after.ids[now]
                }
            end = start + len(splice.data)
            gone = [before.entries[position] for position in before.tasks_between(splice.start, splice.end)]
            fresh = [after.entries[position] for position in after.tasks_between(start, end)]
            headings = len(after.sections_between(start, end))
            if splice.tasks not in (None, len(fresh)) or splice.headings not in (None, headings):
                raise _Misread
            if splice.keeps and splice.keeps.id != fresh[0].id:
                shifted[splice.keeps] = None
            if (replaced := before.source[splice.start : splice.end]) != splice.data:
                hunks.append(Hunk(start, replaced, splice.data, gone, fresh))
            done, shift = splice.end, end - splice.end
        return hunks, shifted

    def _newly_referred(self, outcome: Outcome) -> Iterator[Task]:
        referred = {id for task in outcome.fresh for id in task.markers.needs + task.markers.excludes}
        referred -= {id for task in outcome.gone for id in task.markers.needs + task.markers.excludes}
        for id in referred:
            target = self.plan.by_id.get(id)
            if target and target.item.label != id and not self._is_removed(target):
                yield target

    def _can_pin(self, task: Task, splices: Sequence[Splice]) -> bool:
        if any(marker.key == "id" and marker.value for marker in self.line(task).markers):
            return False
        return task in self._lines or not any(
            each.start <= task.bullet < each.end and each.data.strip() for each in splices
        )

    def _is_removed(self, task: Task | None) -> bool:
        while task and task not in self._removed:
            task = task.parent
        return task is not None
