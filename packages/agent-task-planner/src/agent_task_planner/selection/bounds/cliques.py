"""Conflicts as groups of alternatives, which bound a plan far better than their pairs do."""

from __future__ import annotations

from agent_task_planner.problem import Problem


def few_cliques(problem: Problem) -> list[list[int]] | None:
    """None unless the conflicts come in groups, as they do when tasks compete for slots or resources."""
    return conflict_cliques(problem, most=3 * len(problem.cost) // 2)


def conflict_cliques(problem: Problem, most: int) -> list[list[int]] | None:
    """Groups that each allow one task and together cover all conflicts. None if it takes more than `most`."""
    if not problem.conflicts:
        return []
    own = [1 << task for task in problem.tasks]
    rivals = [mask & ~bit for mask, bit in zip(problem.of_rivals(own), own, strict=True)]
    uncovered = rivals.copy()
    cliques: list[list[int]] = []
    for task in reversed(problem.tasks):
        while uncovered[task]:
            if len(cliques) == most:
                return None
            clique, members, candidates = [task], own[task], rivals[task]
            while candidates:
                newcomer = (candidates & uncovered[task] or candidates).bit_length() - 1
                clique.append(newcomer)
                members |= own[newcomer]
                candidates &= rivals[newcomer]
            for member in clique:
                uncovered[member] &= ~members
            cliques.append(clique)
    return cliques
