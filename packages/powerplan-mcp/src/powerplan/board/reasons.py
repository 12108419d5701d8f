"""Why a task waits, for a person: tasks go by their titles, and no tool is named."""

from __future__ import annotations

from functools import cached_property
from itertools import groupby

from planwork_core.wording import listed
from powerplan.board.as_written import without_emphasis
from powerplan.board.worktrees import Worktrees
from powerplan.markdown.ids import is_hashed
from powerplan.plan.model import Task
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import clause_for
from powerplan.team.standing import Obstacle, Standing

_MOST_NAMED = 3
_MOST_IN_A_CYCLE = 10
_LONGEST_TITLE = 48
_LISTS = {"need": "needs", "after": "comes after", "nested": "waits for its subtasks"}


def quoted(words: str) -> str:
    words = without_emphasis(words)
    if len(words) > _LONGEST_TITLE:
        words = words[:_LONGEST_TITLE].rsplit(" ", 1)[0].rstrip(",;:") + "…"
    return f"“{words}”"


def chosen_name(task: Task) -> str | None:
    is_chosen = task.id == task.item.label or (task.id == task.markers.id and not is_hashed(task.id))
    return task.id if is_chosen else None


class Reasons:
    def __init__(self, readiness: Readiness, worktrees: Worktrees, needed: dict[str, Readiness]) -> None:
        """`needed` has the other plans that its needs name, by their paths."""
        self._plan = readiness.plan
        self._order = readiness.order
        self._worktrees = worktrees
        self._needed = needed

    def of(self, task: Task, standing: Standing) -> str:
        clauses = []
        for kind, group in groupby(standing.obstacles, key=lambda each: each.kind):
            obstacles = list(group)
            if kind in _LISTS:
                clauses.append(f"{_LISTS[kind]} {listed(list(map(self._awaited, obstacles)), _MOST_NAMED)}")
            elif kind == "cycle":
                clauses.append(f"in a cycle: {self._cycles[task.position]}")
            else:
                clauses += map(self._clause, obstacles[:_MOST_NAMED])
        reason = "; ".join(clauses)
        return reason[:1].upper() + reason[1:]

    def _awaited(self, obstacle: Obstacle) -> str:
        remark = self._clause(obstacle.cause) if obstacle.cause else obstacle.detail
        return self._name(obstacle.task) + (f" ({remark})" if remark else "")

    def _clause(self, obstacle: Obstacle) -> str:
        return clause_for(obstacle, self._name, self._worktrees.name, for_agent=False)

    def _name(self, id: str) -> str:
        """A task's title in quotes. A heading's label stays as it is."""
        plan, there, where = self._plan, id, ""
        if id in plan.foreign and (other := self._needed.get(plan.foreign[id].path)):
            plan, there, where = other.plan, id.partition("#")[2], f" in {other.record.folder.inside}"
        position = plan.by_id.position(there)
        task = None if position is None else plan.entries[position]
        return quoted(task.item.paragraph) + where if task and task.words else id

    @cached_property
    def _cycles(self) -> dict[int, str]:
        """For each node in one."""
        order = self._order
        found: dict[int, str] = {}
        for knot in order.knots:
            nodes = list(filter(order.is_named, order.graph.cycle_through(min(knot), knot)))
            names = [self._name(order.name(node)) for node in nodes[:_MOST_IN_A_CYCLE]]
            found |= dict.fromkeys(knot, " → ".join(names + ["…"] * (len(nodes) > len(names))))
        return found
