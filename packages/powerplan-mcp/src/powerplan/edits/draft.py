"""Collecting the changes of one edit, and writing down the ids that it must not shift."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from powerplan.edits.positions import Spot, is_blank_line
from powerplan.edits.splice import Misread, Outcome, Splice, try_out
from powerplan.errors import UnsafeEdit
from powerplan.markdown.markers import change_markers, split_markers
from powerplan.markdown.task_line import TaskLine, remargined
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.written import written_edges
from powerplan.plan.steps import end_with_body, is_step


class Draft:
    """Collects changes against one version of a plan."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.framing = plan.framing
        self._lines: dict[Task, TaskLine] = {}
        self.also_referred: set[str] = set()
        """Ids that a heading now needs."""
        self._removed: dict[Task, int] = {}
        """With where each ends."""
        self._splices: list[Callable[[bool], Splice]] = []
        """Each is told whether to set its lines apart with blank ones."""

    def line(self, task: Task) -> TaskLine:
        """A task's first line, with the changes so far."""
        return self._lines.get(task) or self.plan.first_line(task)

    def rewrite(self, task: Task, line: TaskLine) -> None:
        self._lines[task] = line

    def mark(self, task: Task, changes: Mapping[str, str]) -> None:
        """Set markers on a task's first line. The same keys on its wrapped lines go."""
        self.rewrite(task, self.line(task).with_markers(changes))
        plan = self.plan
        start = plan.line_end(task.bullet)
        for _ in task.item.wrapped:
            end = plan.line_end(start)
            line = plan.text_between(start, end)
            words, markers = split_markers(line.rstrip())
            kept = change_markers(markers, dict.fromkeys(changes.keys() - {"agent"}, ""))
            if len(kept) < len(markers):
                text = words + "".join(each.source for each in kept)
                data = (text + line[len(line.rstrip()) :]).encode() if text.strip(" \t>") else b""
                self.splice(Splice(start, end, data))
            start = end

    def note(self, task: Task, text: str) -> None:
        """Add a line after all that is under a task."""
        self.insert(task.end, [f"{self.line(task).inner_margin}- {text}"])

    def remove(self, task: Task) -> None:
        """Remove a task with all that is nested in it."""
        self._removed[task] = end_with_body(self.plan, task) if is_step(task) else task.end

    def add(self, spot: Spot, lines: Sequence[TaskLine]) -> None:
        self.insert(
            spot.offset, [str(spot.nth(n).dress(line)) for n, line in enumerate(lines)], tasks=len(lines)
        )

    def move(self, task: Task, spot: Spot) -> None:
        """Move a task with all that is nested in it."""
        plan = self.plan
        self._removed[task] = end_with_body(plan, task)

        def splice(apart: bool) -> Splice:
            old, new = plan.first_line(task), spot.dress(self.line(task))
            tasks = [task, *plan.nested_in(task)]
            lines = [
                each.decode() for each in plan.source[plan.line_start(task.bullet) : task.end].splitlines()
            ]
            for nested in self._lines.keys() & tasks:
                lines[nested.line - task.line] = str(self._lines[nested])
            lines = [str(new), *(remargined(each, old.inner_margin, new.inner_margin) for each in lines[1:])]
            body = [each.decode() for each in plan.source[task.end : end_with_body(plan, task)].splitlines()]
            # Anywhere but in a list like the one that it comes from, only indentation keeps the two together.
            is_alike = new.mark is not None and not new.margin
            lines += [each if is_alike else remargined(each, "", new.inner_margin) for each in body]
            data = self._joined(spot.offset, lines, apart)
            return Splice(spot.offset, spot.offset, data, len(tasks), 0, tasks)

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
        """Insert lines with a blank one on each side, unless there is one or the file ends."""
        plan = self.plan
        if offset > 0 and not is_blank_line(plan, plan.line_start(offset - 1)):
            lines = ["", *lines]
        if offset < len(plan.source) and not is_blank_line(plan, offset):
            lines = [*lines, ""]
        self.insert(offset, lines, tasks, headings)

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
        try:
            for apart in (False, True):
                with suppress(Misread):
                    return self._settle(apart)
        finally:
            self._splices.clear()  # Their cycle with this draft would keep the old plan in memory.
        raise UnsafeEdit(
            "Those lines would not read as intended there, or would change what is a task or a heading.",
            "Look for an unclosed code fence or comment with check_plan, or reword text that is Markdown.",
        )

    def _settle(self, apart: bool) -> Outcome:
        after = self.plan
        while True:
            splices = sorted(self._all_splices(apart), key=lambda splice: splice[:2])
            outcome, shifted = try_out(self.plan, splices, self.framing, after)
            after = outcome.after
            pinnable = {task for task in shifted if self._can_pin(task, splices)}
            # Ids of nested tasks follow from their parent's.
            pins = [task for task in pinnable if task.parent not in pinnable]
            pins += [task for task in self._newly_referred(outcome) if self._can_pin(task, splices)]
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
                    yield Splice(start, end, data, 1, 0, [task])
        yield from self._removals(apart)

    def _removals(self, apart: bool) -> Iterator[Splice]:
        plan = self.plan
        spans: list[list[int]] = []
        for start, end in sorted((plan.line_start(task.bullet), end) for task, end in self._removed.items()):
            if spans and start <= spans[-1][1]:
                spans[-1][1] = max(end, spans[-1][1])
            else:
                spans.append([start, end])
        filled = {splice(False).start for splice in self._splices}
        for start, end in spans:
            if end == len(plan.source) and not plan.framing.final_newline and not filled & {start, end}:
                yield Splice(max([plan.above_blank_lines(start), *filled]), end, b"")
            elif apart:
                margin = plan.text_between(start, plan.line_end(start))
                quotes = margin[: len(margin) - len(margin.lstrip(" \t>"))].rstrip()
                yield Splice(start, end, (quotes + plan.newline_at(end)).encode())
            else:
                yield Splice(start, end, b"")

    def _joined(self, offset: int, lines: Sequence[str], apart: bool) -> bytes:
        newline = self.plan.newline_at(offset)
        if apart:
            lines = ["", *lines, ""] if offset < len(self.plan.source) else ["", *lines]
        return "".join(line + newline for line in lines).encode()

    def _newly_referred(self, outcome: Outcome) -> Iterator[Task]:
        referred = {edge.target for task in outcome.fresh for edge in written_edges(outcome.after, task)}
        referred -= {edge.target for task in outcome.gone for edge in written_edges(self.plan, task)}
        for id in referred | self.also_referred:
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
