"""What both merges, of plans and of notes, need to tell moved lines from those that stayed."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence


def common_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many entries two sequences begin alike with."""
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def longest_rising(numbers: Iterable[int]) -> list[int]:
    """A longest rising subsequence of distinct numbers."""
    ends: list[int] = []
    before: dict[int, int] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        if length:
            before[number] = ends[length - 1]
        ends[length : length + 1] = [number]
    run = ends[-1:]
    while run and run[-1] in before:
        run.append(before[run[-1]])
    return run[::-1]
