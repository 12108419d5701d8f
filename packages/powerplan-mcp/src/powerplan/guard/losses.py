"""The tests that a change removes, empties or skips. One that is renamed or moved is followed."""

from __future__ import annotations

import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise

from planwork_core.wording import listed
from powerplan.guard.difference import Difference
from powerplan.guard.finding import FoundTest, is_test_file, may_hold_tests, tests_in

_MOST_NAMED = 3
_ALIKE = 0.5
"""The share of a test's pairs of neighbouring words that another must have, to be it under a new name."""
_MOST_COMPARED = 200
"""New tests that one lost test is compared with, so that the cost stays linear."""

_SIGNS_OF_SAMENESS: tuple[Callable[[FoundTest], Hashable], ...] = (
    lambda test: (test.path, test.name, test.words),
    lambda test: (test.name, test.words),
    lambda test: (test.path, test.name),
    lambda test: test.words or (test.path, test.decoration),
    lambda test: test.name or posixpath.basename(test.path),
)
"""The surest first."""


def lost_tests(difference: Difference) -> Iterator[tuple[str, str]]:
    """Paths, each with a reason."""
    paths = list(filter(may_hold_tests, difference.paths))
    if not any(map(difference.was_there, paths)):
        return
    difference.load(paths)
    before = [test for path in paths for test in tests_in(path, difference.before(path))]
    after = [test for path in paths for test in tests_in(path, difference.after(path))]
    successors = _successors(before, after)
    harmed: dict[tuple[str, str], list[str]] = defaultdict(list)
    for test in before:
        if harm := _harm(test, successors.get(test)):
            harmed[test.path, harm].append(test.name)
    for (path, harm), names in harmed.items():
        if harm == "loses" and difference.after(path) is None and is_test_file(path):
            yield path, "is a test file, and is deleted"
        else:
            yield path, f"{harm} {_listed(names)}"


def _harm(test: FoundTest, successor: FoundTest | None) -> str | None:
    if successor is None:
        return "loses"
    if successor.skips > test.skips:
        return "skips"
    return "empties" if test.words and not successor.words else None


def _listed(names: list[str]) -> str:
    if names == [""]:
        return "its test"
    shown = listed([f'"{name[:80]}"' for name in names], _MOST_NAMED)
    return f"the test {shown}" if len(names) == 1 else f"the tests {shown}"


def _successors(before: list[FoundTest], after: list[FoundTest]) -> dict[FoundTest, FoundTest]:
    found: dict[FoundTest, FoundTest] = {}
    for sign in _SIGNS_OF_SAMENESS:
        taken = set(found.values())
        waiting: dict[Hashable, deque[FoundTest]] = defaultdict(deque)
        for test in after:
            if test not in taken:
                waiting[sign(test)].append(test)
        for test in before:
            if test not in found and (same := waiting.get(sign(test))):
                found[test] = same.popleft()
    if lost := [test for test in before if test not in found]:
        unchanged = {
            new for old, new in found.items() if (old.words, old.decoration) == (new.words, new.decoration)
        }
        found.update(_rewritten(lost, [test for test in after if test not in unchanged], set(found.values())))
    return found


def _rewritten(
    lost: list[FoundTest], written: list[FoundTest], taken: set[FoundTest]
) -> Iterator[tuple[FoundTest, FoundTest]]:
    """Those that were both renamed and edited, or merged into another, as into a table of cases."""
    pairs = {test: _pairs(test) for test in written}
    vocabulary = {test: {*test.words, *test.decoration} for test in written}
    by_path: dict[str, list[FoundTest]] = defaultdict(list)
    for test in written:
        by_path[test.path].append(test)
    for test in lost:
        own_pairs, own_words = _pairs(test), set(test.words)
        near = [*by_path[test.path][:_MOST_COMPARED], *written[:_MOST_COMPARED]]
        shared = {other: len(own_pairs & pairs[other]) for other in near if other not in taken}
        best = max(shared, key=shared.__getitem__, default=None)
        if best and shared[best] >= _ALIKE * len(own_pairs):
            taken.add(best)
            yield test, best
        elif not test.name and by_path[test.path]:
            yield test, by_path[test.path][0]  # A script was divided into tests.
        elif merged := next((other for other in near if own_words and own_words <= vocabulary[other]), None):
            yield test, merged


def _pairs(test: FoundTest) -> set[tuple[str, str]]:
    return set(pairwise(("", *test.words, "")))
