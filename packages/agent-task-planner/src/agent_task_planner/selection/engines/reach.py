"""Questions about all that each task requires, or all that requires it, for many tasks at once."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.native.max_flow import Integers, Mask
from agent_task_planner.problem import Pair

Matrix = NDArray[np.float32]
"""Multiplied by `vecdot`, since `@` would keep every core busy for no gain."""

_EXACT_BITS = 24
"""Single-precision floats add whole numbers exactly, in any order, while the sum has no more bits."""


class Reach:
    """A task reaches itself, the tasks that it is linked to, and all that those reach.

    Each answer takes a pass over the links, and no memory is kept.
    """

    most_summed = 256
    """The tasks that `sums` may be asked about."""

    def __init__(self, size: int, links: list[Pair]) -> None:
        """`links` are (from, to), with all links from a task ahead of any link to it."""
        self._size, self._links = size, links

    def of(self, task: int) -> Mask:
        return self._rows(np.array([task]))[0] > 0  # type: ignore[no-any-return]

    def into(self, targets: Mask) -> Mask:
        """The tasks that reach any of these."""
        reaches = targets.tolist()
        for task, other in self._links:
            if reaches[other]:
                reaches[task] = True
        return np.array(reaches)

    def sums(self, tasks: Integers, amounts: Integers) -> Matrix:
        """Of the amounts of all that each task reaches, in some coarser unit."""
        return np.vecdot(self._rows(tasks), _coarse(amounts)[0])  # type: ignore[no-any-return]

    def exceeding(self, amounts: Integers, limit: int) -> Mask:
        """Some of the tasks for which all that they reach adds up to more than `limit`."""
        return self.into(amounts > limit)

    def _rows(self, tasks: Integers) -> Matrix:
        reached_by = [0] * self._size
        for place, task in enumerate(tasks.tolist()):
            reached_by[task] = 1 << place
        for task, other in reversed(self._links):
            reached_by[other] |= reached_by[task]
        return _matrix(reached_by, len(tasks)).T


class TabledReach(Reach):
    """The same from a square matrix, which is quicker and finds nearly all that exceed a limit."""

    MOST_TASKS = most_summed = 2_000

    def __init__(self, size: int, links: list[Pair]) -> None:
        masks = [1 << task for task in range(size)]
        for task, other in links:
            masks[task] |= masks[other]
        self._matrix = _matrix(masks, size)

    def of(self, task: int) -> Mask:
        return self._matrix[task] > 0  # type: ignore[no-any-return]

    def into(self, targets: Mask) -> Mask:
        return np.vecdot(self._matrix, targets.astype(np.float32)) > 0  # type: ignore[no-any-return]

    def sums(self, tasks: Integers, amounts: Integers) -> Matrix:
        return np.vecdot(self._matrix, _coarse(amounts)[0])[tasks]  # type: ignore[no-any-return]

    def exceeding(self, amounts: Integers, limit: int) -> Mask:
        rounded_down, dropped = _coarse(amounts)
        return np.vecdot(self._matrix, rounded_down) > min(limit >> dropped, 1 << _EXACT_BITS)  # type: ignore[no-any-return]


def _matrix(masks: list[int], width: int) -> Matrix:
    """A row of ones and zeros for each mask."""
    length = -(-width // 8)
    packed = np.frombuffer(b"".join([mask.to_bytes(length, "little") for mask in masks]), np.uint8)
    return np.unpackbits(packed.reshape(-1, length), axis=1, count=width, bitorder="little").astype(
        np.float32
    )


def _coarse(amounts: Integers) -> tuple[Matrix, int]:
    """The amounts without so many low bits that all their sums are exact, and that number of bits."""
    dropped = max(int(abs(amounts).sum()).bit_length() + 1 - _EXACT_BITS, 0)
    return (amounts >> dropped).astype(np.float32), dropped
