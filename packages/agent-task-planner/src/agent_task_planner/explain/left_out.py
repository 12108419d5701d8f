"""Why each task is not in a plan, and what more budget would buy."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

from agent_task_planner.clock import Clock
from agent_task_planner.explain import reasons
from agent_task_planner.problem import Best, Problem
from agent_task_planner.replan.obstacles import Cause, Obstacle, spread
from agent_task_planner.schema.numbers import Exact, Number, as_number
from agent_task_planner.schema.requests import Request
from agent_task_planner.schema.results import BudgetStep, Explanation, LeftOut
from agent_task_planner.selection.solve import solve_with


@dataclass
class Explainer:
    request: Request
    budget: Exact
    """What the plan may spend, as the request counts it."""
    best: Best
    ids: list[str]
    clock: Clock
    required: list[int]
    committed: list[int] = field(default_factory=list)
    """The action already decided on. Every plan that is compared includes it, and the required tasks."""
    scale: int = 1
    """Parts of the problem's utility to one unit of the graph's."""

    def explain(self, stopped: dict[int, Obstacle]) -> Explanation:
        """`stopped` has the tasks that no budget would let in, by their number in the request's graph."""
        self.clock.stage = "Explaining the plan"
        all_ids = self.request.graph.ids
        rows = {all_ids[task]: self._told(task, obstacle, all_ids) for task, obstacle in stopped.items()}
        more_budget, step = self._more_budget()
        chosen = set(self.best.plan)
        obstacles = self._obstacles(chosen)
        rows |= {
            task_id: self._left_out(task, obstacles.get(task))
            for task, task_id in enumerate(self.ids)
            if task not in chosen and task_id not in rows
        }
        left_out = []
        for task in self.request.tasks:
            if row := rows.get(task.id):
                row.title = task.title
                left_out.append(row)
        return Explanation(left_out=left_out, more_budget=more_budget, next_budget=step)

    def _obstacles(self, chosen: set[int]) -> dict[int, Obstacle]:
        """The reasons that need no solving, so that a short time limit still leaves these."""
        problem = self.best.problem
        rivals = defaultdict(list)
        for pair in problem.conflicts:
            for task, rival in (pair, pair[::-1]):
                if rival in chosen:
                    rivals[task].append(rival)
        obstacles = {}
        for task, cost in enumerate(problem.cost):
            if cost > problem.budget:
                obstacles[task] = Obstacle(Cause.TOO_DEAR, task, [])
            elif task in rivals:
                obstacles[task] = Obstacle(Cause.RIVAL_CHOSEN, task, rivals[task])
        spread(obstacles, problem)
        return obstacles

    def _told(self, task: int, obstacle: Obstacle, ids: list[str]) -> LeftOut:
        if obstacle.cause is Cause.TOO_DEAR:
            what = self._too_dear(self.best.problem.cost[obstacle.origin])
        else:
            what = reasons.predicate(obstacle, ids)
        return reasons.left_out(task, obstacle, ids, what)

    def _left_out(self, task: int, obstacle: Obstacle | None) -> LeftOut:
        if obstacle:
            row = self._told(task, obstacle, self.ids)
        elif self.best.problem.utility[task]:
            row = LeftOut(task=self.ids[task], kind="outranked", reason="The budget is spent on other tasks.")
        else:
            reason = "It has no utility, and no chosen task requires it."
            row = LeftOut(task=self.ids[task], kind="no_utility", reason=reason)
        if row.kind == "over_budget" or not self.best.optimal or self.clock.expired():
            return row
        forced = solve_with(self.best.problem, [*self.committed, *self.required, task], self.clock)
        if forced is None:
            return self._unaffordable(task) or row
        if forced.optimal:
            row.utility_lost = self._in_units(self.best.utility - forced.utility)
            row.reason += f" Forcing it in {self._effect(row.utility_lost, forced.cost - self.best.cost)}."
        return row

    def _effect(self, utility_lost: Number, extra_cost: int) -> str:
        if utility_lost:
            return f"loses {self._amount(utility_lost)}"
        if extra_cost > 0:
            return f"costs {self.request.graph.cost_unit.number(extra_cost)} more"
        return "gains nothing"

    def _unaffordable(self, task: int) -> LeftOut | None:
        """Why no plan holds the task. None if it is a conflict with the action or a required task."""
        problem = self.best.problem
        unlimited = problem._replace(budget=sum(problem.cost))
        part = unlimited.narrowed([*self.committed, *self.required, task], problem.tasks)
        if part is None:
            return None
        fixed = {"the action": self.committed, "the required tasks": self.required}
        others = ", ".join(name for name, tasks in fixed.items() if tasks)
        beside = f"{others} and any prerequisites" if others else "its prerequisites"
        cost = problem.cost_of(part.taken)
        reason = f"With {beside} it {self._too_dear(cost)}."
        return LeftOut(task=self.ids[task], kind="over_budget", reason=reason)

    def _more_budget(self) -> tuple[str, BudgetStep | None]:
        problem = self.best.problem
        try:
            richer = self._cheapest_richer_plan(problem)
        except TimeoutError:
            return "The time limit came before the use of more budget was worked out.", None
        if richer is None:
            return "More budget would buy nothing.", None
        before, after = set(self.best.plan), set(richer.plan)
        step = BudgetStep(
            extra_budget=as_number(Fraction(richer.cost, self.request.graph.cost_unit.parts) - self.budget),
            utility_gained=self._in_units(richer.utility - self.best.utility),
            add=[self.ids[task] for task in sorted(after - before)],
            drop=[self.ids[task] for task in sorted(before - after)],
        )
        return f"{step.extra_budget} more budget would buy {self._amount(step.utility_gained)}.", step

    def _cheapest_richer_plan(self, problem: Problem) -> Best | None:
        """Double the increase until it buys something, then halve the gap."""
        useless, increase, everything = problem.budget, 1, sum(problem.cost)
        richer: Best | None = None
        while useless < (richer.cost - 1 if richer else everything):
            if not self.best.optimal or self.clock.expired():
                raise TimeoutError
            budget = (useless + richer.cost) // 2 if richer else min(useless + increase, everything)
            found = solve_with(problem._replace(budget=budget), self.committed + self.required, self.clock)
            if not (found and found.settled):
                raise TimeoutError
            if found.utility > self.best.utility:
                richer = found
            else:
                useless, increase = budget, increase * 2
        return richer

    def _too_dear(self, cost: int) -> str:
        shown = self.request.graph.cost_unit.number(cost)
        return f"costs {shown}, more than the budget of {as_number(self.budget)}"

    def _amount(self, utility: float) -> str:
        if self.scale == 1:
            return f"{utility} utility"
        given = "".join(f", if {self.ids[task]!r} succeeds" for task in self.committed)
        return f"{utility:.12g} expected utility{given}"

    def _in_units(self, utility: int) -> Number:
        unit = self.request.graph.utility_unit
        return unit.number(utility) if self.scale == 1 else unit.expected(utility / self.scale)
