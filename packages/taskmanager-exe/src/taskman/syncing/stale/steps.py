"""Tracing a file's lines back to the changes that brought them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from taskman.merge.lines import Lines
from taskman.merge.matching import gist, match


class Step(NamedTuple):
    """An earlier change to the file in this clone."""

    before: Lines
    after: Lines
    is_own: bool = False
    is_guarded: bool = True
    """Its lines may go only if the writer has seen them."""
    raced: bool = False
    """taskman merged it into a write that had missed it, so its lines say nothing about the writer."""


def recurring_words(steps: Sequence[Step]) -> set[bytes]:
    """The words of lines that went and came back. The writer may have them from the first time."""
    texts = (lines for step in reversed(steps) for lines in (step.before, step.after))
    versions = (set(lines) for lines, _ in groupby(texts))
    gone: set[bytes] = set()
    recurring = set()
    for old, new in pairwise(versions):
        came, went = ({gist(line).words for line in lines} for lines in (new - old, old - new))
        recurring |= came & gone
        gone |= went - came
    return recurring


def trace(known: Lines, steps: Iterable[Step]) -> Iterator[tuple[Step, list[int], list[int]]]:
    """Each step, with the known lines that it added, and the lines of its `before` that it removed."""
    lines = known
    in_known: Sequence[int | None] = range(len(known))
    for recorded in steps:
        # What no step accounts for was written in this clone.
        unrecorded = (
            [Step(recorded.after, lines, is_own=True, is_guarded=False)] if recorded.after != lines else []
        )
        for step in (*unrecorded, recorded):
            matching = match(step.before, step.after, exactly=True)
            yield step, [at for new in matching.fresh if (at := in_known[new]) is not None], matching.dropped
            in_known = [None if place is None else in_known[place] for place in matching.places]
        lines = recorded.before
