"""One draft, from the agent's first start to the edit of the plan."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from difflib import unified_diff
from pathlib import Path
from threading import Event
from typing import TypedDict

from planwork_core.errors import InvalidArgument, PlanworkError, as_refusal
from powerplan.agents.agent import Agent
from powerplan.agents.session import Request, Usage
from powerplan.drafting.commission import Commission
from powerplan.drafting.judging import faults_of
from powerplan.drafting.rounds import Rounds, rounds_of
from powerplan.drafting.taking import take
from powerplan.drafting.workspace import workspace_to_read
from powerplan.edits.guards import refuse_conflict
from powerplan.errors import GitProblem, NotDrafted, PlanNotFound
from powerplan.logs import end_of
from powerplan.plan.model import Plan
from powerplan.plan.parse import parse
from powerplan.storage.files import read_bytes
from powerplan.storage.places import PLAN_VARIABLE
from powerplan.storage.plan_file import PlanFile
from powerplan.team.readiness import Readiness
from powerplan.workspaces.project import Project

_MOST_RETURNS = 3


class Drafted(TypedDict):
    success: bool
    path: str
    diff: str
    before: Rounds
    after: Rounds
    last_words: str
    tokens: int
    cost_usd: float | None
    log: str


def draft(
    plan: PlanFile,
    agent: Agent,
    goal: str = "",
    *,
    source: str | os.PathLike[str] | None = None,
    loosen: bool = False,
    seconds: float = 1800,
    say: Callable[[str], None] = lambda line: None,
    cancelled: Event | None = None,
) -> Drafted:
    """Have an agent add tasks for a goal or a `source` document, or else `loosen` the plan's order."""
    commission = Commission(goal.strip(), Path(os.path.abspath(source)) if source else None, loosen)
    return _Drafter(plan, commission, agent, say).draft(seconds, cancelled or Event())


class _Drafter:
    def __init__(self, file: PlanFile, commission: Commission, agent: Agent, say: Callable[[str], None]):
        """It refuses at once what could only fail after the agent has been paid."""
        commission.require_sense()
        checkout = file.state().checkout
        if not (checkout and checkout.is_git):
            hint = "Run git init, and commit any files that the agent should read."
            raise GitProblem(f"{file.location} is not in a git checkout.", hint)
        if not os.path.isdir(file.path.parent):
            raise PlanNotFound(f"There is no folder {file.path.parent}.", "Make it, then draft again.")
        self._file, self._commission, self._agent, self._say = file, commission, agent, say
        self._before = file.read() if commission.loosen or file.path.exists() else parse(b"")
        refuse_conflict(self._before)
        self._rounds_before = self._rounds()
        if commission.loosen and not self._rounds_before["tasks"]:
            raise InvalidArgument("The plan has no open task to loosen.", 'Add some with draft "goal".')
        self._project = Project(file)
        with file.lock(self._project.folder):
            self._log = self._project.new_log("draft", "agent")
        self._used: list[Usage] = []
        self._last_words = ""

    def draft(self, seconds: float, cancelled: Event) -> Drafted:
        commission = self._commission
        with workspace_to_read(self._project) as (root, env):
            copy = root / self._project.plan_path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            if self._before.data:
                copy.write_bytes(self._before.data)
            env |= {PLAN_VARIABLE: str(copy), "POWERPLAN_ROLE": "draft", "PLANWORK_AGENT": "draft"}
            try:
                drafted = self._good_draft(copy, Request("", root, env, self._log, seconds), cancelled)
                old, new = take(self._file, self._before, drafted, commission)
            except (PlanworkError, OSError) as error:
                raise self._not_drafted(as_refusal(error), copy) from None
        costs = [usage.cost_usd for usage in self._used if usage.cost_usd is not None]
        return {
            "success": True,
            "path": self._file.location,
            "diff": _diff(old, new, self._project.plan_path),
            "before": self._rounds_before,
            "after": self._rounds(),
            "last_words": self._last_words,
            "tokens": sum(usage.tokens for usage in self._used),
            "cost_usd": sum(costs) if costs else None,
            "log": str(self._log),
        }

    def _good_draft(self, copy: Path, request: Request, cancelled: Event) -> Plan:
        faults: list[str] = []
        for _ in range(1 + _MOST_RETURNS):
            doing = f"mending {len(faults)} fault(s)" if faults else "drafting"
            self._say(f"{self._agent.name} is {doing}.")
            request = replace(request, prompt=self._commission.prompt(copy, faults))
            ending = self._agent.run(request, cancelled, lambda activity, usage: None)
            self._used.append(ending.added)
            if ending.stop != "done":
                raise PlanworkError(ending.reason, output=end_of(self._log))
            self._last_words = ending.last_words
            request = replace(request, resume=ending.session, used=ending.usage)
            try:
                drafted = self._file.linked(parse(read_bytes(str(copy)) or b"", self._before))
                faults = faults_of(self._file, drafted, self._before, loosen=self._commission.loosen)
            except PlanworkError as unreadable:
                faults = [str(unreadable)]
            if not faults:
                return drafted
        raise PlanworkError(
            f"The draft still has faults after {_MOST_RETURNS} repairs.", output="\n".join(faults)
        )

    def _not_drafted(self, refusal: PlanworkError, copy: Path) -> NotDrafted:
        """The agent's file is kept beside its log."""
        details, hint = {**refusal.details, "log": str(self._log)}, f"The agent's log is {self._log}."
        if copy.is_file() and (data := copy.read_bytes()) != self._before.data:
            kept = self._log.with_suffix(".md")
            kept.write_bytes(data)
            details["draft"], hint = str(kept), f"The draft is kept as {kept}. {hint}"
        return NotDrafted(refusal.message, f"The plan is unchanged. {hint}", **details)

    def _rounds(self) -> Rounds:
        if not self._file.path.exists():
            return {"tasks": 0, "rounds": 0, "widest": 0}
        return rounds_of(Readiness.of(self._file, unattended=True))


def _diff(old: Plan, new: Plan, name: str) -> str:
    was, now = ([line.decode() for line in plan.source.splitlines()] for plan in (old, new))
    return "".join(f"{line}\n" for line in unified_diff(was, now, f"a/{name}", f"b/{name}", lineterm=""))
