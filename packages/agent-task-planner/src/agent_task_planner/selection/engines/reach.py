"""Questions about all that each task requires, or all that requires it, for many tasks at once."""

from __future__ import annotations

import numpy as np

from agent_task_planner.native.max_flow import Integers, Mask
from agent_task_planner.problem import Pair


class Reach:
    """A task reaches itself, the tasks that it is linked to, and all that those reach.

    Each answer takes one pass over the links.
    """

    def __init__(self, size: int, links: list[Pair]) -> None:
        """`links` are (from, to), with all links from a task ahead of any link to it."""
        self._size, self._links = size, links

    def into(self, targets: Mask) -> Mask:
        """The tasks that reach any of these."""
        reaches = targets.tolist()
        for task, other in self._links:
            if reaches[other]:
                reaches[task] = True
        return np.array(reaches)

    def sums(self, tasks: Integers, amounts: Integers) -> Integers:
        """Of the amounts of all that each of these tasks reaches."""
        reached_by = [0] * self._size
        for place, task in enumerate(tasks.tolist()):
            reached_by[task] = 1 << place
        for task, other in reversed(self._links):
            reached_by[other] |= reached_by[task]
        counted, length = amounts.nonzero()[0], -(-len(tasks) // 8)
        masks = b"".join([reached_by[task].to_bytes(length, "little") for task in counted.tolist()])
        rows = np.frombuffer(masks, np.uint8).reshape(-1, length)
        sums: Integers = amounts[counted] @ np.unpackbits(rows, axis=1, count=len(tasks), bitorder="little")
        return sums
