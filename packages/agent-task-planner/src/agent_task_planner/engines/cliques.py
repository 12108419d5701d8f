"""Conflicts as groups of alternatives, which bound a plan far better than their pairs do."""

from __future__ import annotations

from collections import defaultdict

from agent_task_planner.problem import Problem


def conflict_cliques(problem: Problem, most: int) -> list[list[int]] | None:
    """Groups that each allow one task and together cover all conflicts. None if it takes more than `most`."""
    rivals: dict[int, set[int]] = defaultdict(set)
    pairs = [(first, second) for first, second in problem.conflicts if first != second]
    for first, second in pairs:
        rivals[first].add(second)
        rivals[second].add(first)
    covered: dict[int, set[int]] = defaultdict(set)
    cliques: list[list[int]] = []
    for first, second in pairs:
        if second in covered[first]:
            continue
        if len(cliques) == most:
            return None
        clique = [first, second]
        candidates = rivals[first] & rivals[second]
        while candidates:
            clique.append(min(candidates))
            candidates &= rivals[clique[-1]]
        for task in clique:
            covered[task].update(clique)
        cliques.append(clique)
    return cliques
