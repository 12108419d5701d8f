"""Which prefix of the queue to check, which to land, and whom to blame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

_LONGEST_PREFIX = 32
_SHORTEST_WINDOW = 2


class Decision(NamedTuple):
    """Each number is the length of a prefix. That of length 0 is the trunk."""

    land: int = 0
    check: int | None = None
    blame: int | None = None
    """The last candidate of this prefix is at fault."""
    is_red: bool = False
    pointless: Sequence[str] = ()
    """The trees whose running checks can no longer tell anything."""


@dataclass
class Checking:
    """What is known of trees. `trees[n]` is always that of the trunk with the first n candidates."""

    passed: set[str] = field(default_factory=set)
    confirmed: set[str] = field(default_factory=set)
    """Those that have passed in this run, and lately enough to blame what stands on them."""
    failed: set[str] = field(default_factory=set)
    running: set[str] = field(default_factory=set)
    is_gathering: bool = False
    """The trunk may be red. Work then gathers without blame until all of it passes."""
    window: int = _LONGEST_PREFIX
    """How many candidates one check may take on. A failure shortens that for a while."""
    blamed_in_a_row: set[str] = field(default_factory=set)
    _rechecked: str | None = None

    def decide(self, trees: Sequence[str], *, wants_trunk: bool = False) -> Decision:
        """With `wants_trunk`, agents wait to hear that the trunk passes."""
        good = max((n for n, tree in enumerate(trees) if tree in self.passed), default=0)
        bad = next((n for n in range(good + 1, len(trees)) if trees[n] in self.failed), None)
        if self.is_gathering and trees[0] in self.failed and not good:
            # Any prefix may be the first to pass, even if a later task breaks it again.
            untried = [n for n, tree in enumerate(trees) if tree not in self.failed]
            check = max((n for n in untried if trees[n] not in self.running), default=None)
            return Decision(check=check, is_red=not untried)
        if trees[0] in self.failed and not good:
            return Decision(is_red=True, pointless=list(self.running))
        decision = Decision(land=good, pointless=list(self.running.difference(trees[good:bad])))
        running = [n for n in range(good, bad or len(trees)) if trees[n] in self.running]
        if bad == good + 1 and trees[good] in self.confirmed:
            return decision._replace(blame=bad)
        if bad == good + 1 or (wants_trunk and trees[good] not in self.passed):
            return decision._replace(check=None if good in running else good)
        if bad:
            return decision._replace(check=_middle_of_widest_gap([good, *running, bad]))
        covered = max([good, *running])
        longest = min(covered + self.window, len(trees) - 1)
        return decision._replace(check=longest if longest > covered else None)

    def record(self, tree: str, *, has_passed: bool, length: int) -> None:
        """A check has ended that took on `length` candidates."""
        self.running.discard(tree)
        if has_passed:
            self.passed.add(tree)
            self.confirmed.add(tree)
            self.failed.discard(tree)
            self.window = min(self.window + length, _LONGEST_PREFIX)
            self.blamed_in_a_row.clear()
        else:
            self.failed.add(tree)
            self.passed.discard(tree)
            self.confirmed.discard(tree)
            if length:
                self.window = max(min(self.window, length) // 2, _SHORTEST_WINDOW)

    def may_blame(self, task: str, below: str, *, is_last_chance: bool) -> bool:
        """If not, the tree `below` is checked again first, since the check itself may have broken.

        That is so for a second task in a row, and for a task that would be marked as failed.
        """
        has_cause = is_last_chance or bool(self.blamed_in_a_row - {task})
        if has_cause and self._rechecked != below:
            self._rechecked = below
            self.confirmed.discard(below)
            return False
        self._rechecked = None
        self.blamed_in_a_row.add(task)
        self.failed.clear()  # A repair may give the same tree, which is then checked again.
        return True


def _middle_of_widest_gap(lengths: list[int]) -> int | None:
    low, high = max(pairwise(lengths), key=lambda gap: gap[1] - gap[0])
    return (low + high) // 2 if high - low > 1 else None
