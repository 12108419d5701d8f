"""Why each task is not in a plan, and what more budget would buy."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem, both_ways
from agent_task_planner.replan.blockers import Blocker, Cause, spread
from agent_task_planner.schema.numbers import Exact, Number, Unit, as_number, exact, exact_sum
from agent_task_planner.schema.requests import SelectionRequest
from agent_task_planner.schema.results import BudgetStep, Explanation, LeftOutTask
from agent_task_planner.selection.plans import best_plan


class _Budget(NamedTuple):
    id: str | None
    """None for the main one."""
    capacity: Exact
    """What the plan may spend, as the request counts it."""
    unit: Unit


@dataclass
class Explainer:
    request: SelectionRequest
    budget: Number
    best: Best
    ids: list[str]
    clock: Clock
    required: list[int]
    committed: list[int] = field(default_factory=list)
    """The action already decided on. Every plan that is compared includes it, and the required tasks."""
    scale: int = 1
    """Parts of the problem's utility to one unit of the graph's."""
    reserved: set[str] = field(default_factory=set)
    """The tasks for which part of each budget is kept back."""

    @cached_property
    def _budgets(self) -> list[_Budget]:
        graph = self.request.graph
        kept_back = exact_sum([task.cost for task in graph.tasks if task.id in self.reserved])
        return [_Budget(None, exact(self.budget) - kept_back, graph.cost_unit)] + [
            _Budget(other.id, exact(other.capacity) - other.used_by(self.reserved), unit)
            for other, unit in zip(self.request.other_budgets, graph.other_units, strict=True)
        ]

    def explain(self, stopped: dict[int, Blocker]) -> Explanation:
        """`stopped` has the tasks that no budget would let in, by their number in the request's graph."""
        self.clock.stage = "Explaining the plan"
        all_ids = self.request.graph.ids
        rows = {all_ids[task]: blocker.row_for(task, all_ids) for task, blocker in stopped.items()}
        more_budget, steps = self._more_budget()
        chosen = set(self.best.plan)
        blockers = self._blockers(chosen)
        rows |= {
            task_id: self._left_out(task, blockers.get(task))
            for task, task_id in enumerate(self.ids)
            if task not in chosen and task_id not in rows
        }
        left_out = []
        for task in self.request.tasks:
            if row := rows.get(task.id):
                row.title = task.title
                left_out.append(row)
        return Explanation(
            left_out=left_out,
            more_budget=more_budget,
            next_budget=next((step for step in steps if step.id is None), None),
            next_other_budgets=[step for step in steps if step.id is not None] or None,
        )

    def _blockers(self, chosen: set[int]) -> dict[int, Blocker]:
        """The reasons that need no solving, so that a short time limit still leaves these."""
        problem = self.best.problem
        rivals = defaultdict(list)
        for task, rival in both_ways(problem.conflicts):
            if rival in chosen:
                rivals[task].append(rival)
        blockers = {}
        graph = self.request.graph
        true_rivals = {frozenset(graph.names(pair)) for pair in graph.rivals}
        for task in problem.tasks:
            if not problem.affords([task]):
                blockers[task] = Blocker(Cause.TOO_DEAR, task, [])
            elif task in rivals:
                clashing = [each for each in rivals[task] if {self.ids[task], self.ids[each]} in true_rivals]
                cause = Cause.RIVAL_CHOSEN if clashing else Cause.ALTERNATIVE_CHOSEN
                blockers[task] = Blocker(cause, task, clashing or rivals[task])
        spread(blockers, problem._replace(any_of=()))
        return blockers

    def _left_out(self, task: int, blocker: Blocker | None) -> LeftOutTask:
        if blocker:
            figures = self._too_dear([blocker.origin]) if blocker.cause is Cause.TOO_DEAR else ""
            row = blocker.row_for(task, self.ids, figures)
        elif self.best.problem.utility[task]:
            row = LeftOutTask(
                task=self.ids[task], kind="outranked", reason="The budget is spent on other tasks."
            )
        else:
            reason = "It has no utility, and no chosen task requires it."
            row = LeftOutTask(task=self.ids[task], kind="no_utility", reason=reason)
        if row.kind == "over_budget" or not self.best.optimal or self.clock.expired():
            return row
        forced = best_plan(self.best.problem, [*self.committed, *self.required, task], self.clock)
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

    def _unaffordable(self, task: int) -> LeftOutTask | None:
        """Why no plan holds the task. None if it is a conflict with the action or a required task."""
        problem, forced = self.best.problem, [*self.committed, *self.required, task]
        fixed = {"the action": self.committed, "the required tasks": self.required}
        others = ", ".join(name for name, tasks in fixed.items() if tasks)
        beside = f"{others} and any prerequisites" if others else "its prerequisites"
        useless = _unlimited(problem)._replace(utility=[0] * len(problem.cost))
        cheapest = best_plan(useless, forced, self.clock)
        if cheapest and not problem.affords(cheapest.plan):
            reason = f"With {beside} it {self._too_dear(cheapest.plan)}."
            return LeftOutTask(task=self.ids[task], kind="over_budget", reason=reason)
        if problem.any_of and not (cheapest or others or self.clock.expired()):
            reason = "It can never run: each way to meet its needs has a conflict."
            return LeftOutTask(task=self.ids[task], kind="never", reason=reason)
        return None

    def _more_budget(self) -> tuple[str, list[BudgetStep]]:
        try:
            steps = [step for place in range(len(self._budgets)) if (step := self._step(place))]
            together = not steps and len(self._budgets) > 1 and self._binding_together()
        except TimeoutError:
            return "The time limit came before the use of more budget was worked out.", []
        sentences = [
            f"{step.extra_budget} more {_name(step.id)} would buy {self._amount(step.utility_gained)}."
            for step in steps
        ]
        return " ".join(sentences) or together or "More budget would buy nothing.", steps

    def _step(self, place: int) -> BudgetStep | None:
        """What more of one budget would buy."""
        allowances, budget = self.best.problem.allowances, self._budgets[place]
        cost, room = allowances.pop(place)
        problem = self.best.problem._replace(cost=cost, budget=room, other_budgets=allowances)
        richer = self._cheapest_richer_plan(problem)
        if richer is None:
            return None
        before, after = set(self.best.plan), set(richer.plan)
        return BudgetStep(
            id=budget.id,
            extra_budget=as_number(Fraction(richer.cost, budget.unit.parts) - budget.capacity),
            utility_gained=self._in_units(richer.utility - self.best.utility),
            add=[self.ids[task] for task in sorted(after - before)],
            drop=[self.ids[task] for task in sorted(before - after)],
        )

    def _binding_together(self) -> str | None:
        plan = self._solved(_unlimited(self.best.problem))
        if plan.utility == self.best.utility:
            return None
        names = ", ".join(_name(budget.id) for budget, _ in self._exceeded(plan.plan))
        return f"More of any one budget would buy nothing. These bind together: {names}."

    def _solved(self, problem: Problem) -> Best:
        if self.best.optimal and not self.clock.expired():
            found = best_plan(problem, self.committed + self.required, self.clock)
            if found and found.settled:
                return found
        raise TimeoutError

    def _cheapest_richer_plan(self, problem: Problem) -> Best | None:
        """Double the increase until it buys something, then halve the gap."""
        useless, increase, everything = problem.budget, 1, sum(problem.cost)
        richer: Best | None = None
        while useless < (richer.cost - 1 if richer else everything):
            budget = (useless + richer.cost) // 2 if richer else min(useless + increase, everything)
            found = self._solved(problem._replace(budget=budget))
            if found.utility > self.best.utility:
                richer = found
            else:
                useless, increase = budget, increase * 2
        return richer

    def _exceeded(self, tasks: list[int]) -> list[tuple[_Budget, Number]]:
        """The budgets that the tasks do not fit, and what they take of each."""
        return [
            (budget, budget.unit.number(each.used_by(tasks)))
            for budget, each in zip(self._budgets, self.best.problem.allowances, strict=True)
            if each.used_by(tasks) > each.capacity
        ]

    def _too_dear(self, tasks: list[int]) -> str:
        return " and ".join(
            f"costs {used}, more than the budget of {as_number(budget.capacity)}"
            if budget.id is None
            else f"uses {used} of {budget.id!r}, more than its {as_number(budget.capacity)}"
            for budget, used in self._exceeded(tasks)
        )

    def _amount(self, utility: float) -> str:
        if self.scale == 1:
            return f"{utility} utility"
        given = "".join(f", if {self.ids[task]!r} succeeds" for task in self.committed)
        return f"{utility:.12g} expected utility{given}"

    def _in_units(self, utility: int) -> Number:
        unit = self.request.graph.utility_unit
        return unit.number(utility) if self.scale == 1 else unit.expected(utility / self.scale)


def _unlimited(problem: Problem) -> Problem:
    return problem._replace(budget=sum(problem.cost), other_budgets=())


def _name(budget_id: str | None) -> str:
    return "budget" if budget_id is None else repr(budget_id)
