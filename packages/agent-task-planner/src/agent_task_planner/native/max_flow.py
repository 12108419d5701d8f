"""The heaviest set of tasks that holds all its prerequisites, as a minimum cut by OR-Tools' max-flow."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from ortools.graph.python.max_flow import SimpleMaxFlow  # type: ignore[import-untyped]

MOST_WEIGHT = 2**60
"""The positive weights, and the negative ones, must add up to less."""

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


class MinimumCut:
    """Gains flow from the source, along the prerequisites, to the losses that they pay for."""

    def __init__(self, weights: Integers, tasks: Integers, needs: Integers) -> None:
        size, links = len(weights), len(tasks)
        self._size, self._links = size, links
        source, sink = size, size + 1
        nodes, gains = np.arange(size), weights > 0
        self._network = network = SimpleMaxFlow()
        network.add_arcs_with_capacity(tasks, needs, np.full(links, MOST_WEIGHT))
        network.add_arcs_with_capacity(
            np.where(gains, source, nodes), np.where(gains, nodes, sink), abs(weights)
        )
        network.add_arc_with_capacity(source, sink, 0)  # So that both exist.
        if network.solve(source, sink) != network.OPTIMAL:
            raise RuntimeError("The max-flow solver failed.")

    def heaviest(self) -> Mask | None:
        """The smallest such set. None if it is empty."""
        source_side = self._network.get_source_side_min_cut()
        if len(source_side) == 1:
            return None
        members = np.zeros(self._size + 1, np.bool_)
        members[source_side] = True
        return members[:-1]

    def flows(self) -> Integers:
        """What each task pays towards each of its prerequisites."""
        flows: Integers = self._network.flows(np.arange(self._links))
        return flows
