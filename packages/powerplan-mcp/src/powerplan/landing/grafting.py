"""Taking some tasks' lines from one version of a plan into another, and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from powerplan.identity.following import follow
from powerplan.merging.merge import merge_plans
from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import notes_of, signed_in
from powerplan.plan.order.outline import Outline
from powerplan.plan.parse import parse
from powerplan.plan.steps import end_with_body


class Twins:
    """Which task is which in an older and a newer version."""

    def __init__(self, old: Plan, new: Plan) -> None:
        self._old, self._new = old, new
        self.changes = follow(old, new)
        self._was: dict[Task, Task | None] = dict.fromkeys(self.changes.added)
        self._was |= {now: was for was, now in self.changes.pairs()}

    def older(self, task: Task) -> Task | None:
        return self._was[task] if task in self._was else self._old.by_id.get(task.id)

    def newer(self, task: Task) -> Task | None:
        became = self.changes.became
        return became[task] if task in became else self._new.by_id.get(task.id)


def task_text(plan: Plan, tasks: Sequence[Task]) -> str:
    """What the person asks for: the words and notes, without ticks, markers and what agents have noted."""
    everything = [each for task in tasks for each in (task, *plan.nested_in(task))]
    lines = (line for each in everything for line in (each.words, *notes_of(plan, each, with_body=True)))
    return "\n".join(line for line in lines if not signed_in([line]))


def lines_of(plan: Plan, task: Task) -> bytes:
    start, end = _span(plan, task)
    return plan.source[start:end]


def carried(before: bytes, edited: bytes, after: bytes) -> bytes:
    """`after`, with the changes that lead from `before` to `edited`. They win where the two are at odds."""
    if edited in (before, after):
        return after
    if before == after:
        return edited
    return merge_plans(before, edited, after, prefer="ours").data


def graft(base: Plan, source: Plan, tasks: Sequence[Task]) -> Plan:
    """`base` with these tasks as `source` has them. A new one brings any new headings above it."""
    if base.data == source.data:
        return base
    twins = Twins(base, source)
    outermost = [task for task in tasks if not any(each in tasks for each in _holders(task))]
    known = {twin: task for task in outermost if (twin := twins.older(task))}
    text = base.source
    for twin in sorted(known, key=lambda each: -each.position):
        start, end = _span(base, twin)
        text = text[:start] + _with_ticks_of(base, source, twins, known[twin]) + text[end:]
    grafted = parse(base.framing.around(text), base) if text != base.source else base
    new = [task for task in outermost if task not in known.values()]
    return _with_new(grafted, source, new) if new else grafted


def _span(plan: Plan, task: Task) -> tuple[int, int]:
    return plan.line_start(task.bullet), end_with_body(plan, task)


def _holders(task: Task) -> Iterator[Task]:
    while task.parent:
        yield (task := task.parent)


def _with_ticks_of(base: Plan, source: Plan, twins: Twins, task: Task) -> bytes:
    """A subtask that is done in `base` stays as it is there."""
    at, end = _span(source, task)
    pieces = []
    for child in (each for each in source.nested_in(task) if each.parent is task):
        twin, (start, stop) = twins.older(child), _span(source, child)
        own = lines_of(base, twin) if twin and twin.done else _with_ticks_of(base, source, twins, child)
        pieces += [source.source[at:start], own]
        at = stop
    return b"".join([*pieces, source.source[at:end]])


def _with_new(base: Plan, source: Plan, tasks: Sequence[Task]) -> Plan:
    """Each goes after the nearest line above it that both versions have."""
    twins = Twins(base, source)
    old, new = base.source.splitlines(keepends=True), source.source.splitlines(keepends=True)
    old_keys = _line_keys(base, lambda task: task)
    new_keys = _line_keys(source, lambda task: twins.older(task) or task)
    own = {line for task in tasks for line in _line_range(source, *_span(source, task))}
    wanted = own | {each.line - 1 for task in tasks for each in _holders(task) if not twins.older(each)}
    headings = _headings_above(source, tasks)
    old_headings = {part.line - 1 for part in Outline(base, whole=True).parts}
    lines: list[bytes] = []
    for kind, i, i_end, j, j_end in SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes():
        lines += old[i:i_end]
        if kind != "equal" and old_headings.isdisjoint(range(i, i_end)):  # Else it was only renamed.
            wanted.update(*(headings.get(number, ()) for number in range(j, j_end)))
        for number in range(j, j_end):
            if number in wanted and kind != "equal":
                if number in headings and lines and lines[-1].strip() and new[number - 1].isspace():
                    lines.append(new[number - 1])
                lines.append(new[number])
    return parse(base.framing.around(b"".join(lines)), base)


def _line_keys(plan: Plan, identity: Callable[[Task], Task]) -> list[object]:
    """A task's lines are known by the task, so that no tick or like note misleads the comparison."""
    lines = [line.strip() for line in plan.source.splitlines()]
    keys: list[object] = list(lines)
    for task in plan.entries:
        for number in _line_range(plan, *_span(plan, task)):
            keys[number] = (identity(task), lines[number])
        keys[task.line - 1] = identity(task)
    return keys


def _line_range(plan: Plan, start: int, end: int) -> range:
    return range(plan.line_number(start) - 1, plan.line_number(end - 1))


def _headings_above(plan: Plan, tasks: Sequence[Task]) -> dict[int, range]:
    """By each heading's line, its lines up to the first task or the next heading. They count from 0."""
    outline = Outline(plan, whole=True)
    starts = sorted({*(part.line for part in outline.parts), *(task.line for task in plan.entries)})
    following = dict(pairwise(starts))
    parts = (part for task in tasks for part in outline.part_at(task.line).upward() if part.heading.level)
    return {part.line - 1: range(part.line - 1, following[part.line] - 1) for part in parts}
