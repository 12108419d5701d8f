"""Pareto fronts in flat arrays: many fronts end to end, sorted by their node and then by cost."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


def entries_of(nodes: Integers, wanted: Integers) -> tuple[Integers, Integers]:
    """The positions of the entries of each wanted node in turn, and how many each has."""
    first = nodes.searchsorted(wanted)
    counts = nodes.searchsorted(wanted, "right") - first
    positions = (first + counts - counts.cumsum()).repeat(counts)
    positions += np.arange(len(positions))
    return positions, counts


def undominated(cost: NDArray[Any], utility: NDArray[Any]) -> Integers:
    """The positions, by rising cost, of the entries with more utility than any that costs no more.

    Both keys must rank by node first, so that no front is compared with another.
    """
    order = cost.argsort(kind="stable")
    record = np.maximum.accumulate(utility[order])
    keep = np.ones(len(order), np.bool_)
    keep[1:] = record[1:] != record[:-1]
    order = order[keep]
    cost = cost[order]
    keep = np.ones(len(order), np.bool_)
    keep[:-1] = cost[:-1] != cost[1:]
    return order[keep]
