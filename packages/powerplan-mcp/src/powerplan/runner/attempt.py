"""One session of an agent, in a thread of its own: from preparing its workspace to a judged commit."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

from planwork_core.wording import listed
from powerplan.agents.agent import Agent
from powerplan.agents.session import Ending, Request, Stop, Usage
from powerplan.errors import Cancelled
from powerplan.landing.commits import Commits, is_unresolved
from powerplan.landing.guarding import objections_to
from powerplan.landing.queue import Candidate, Cause, Queue, Setback
from powerplan.progress.events import Role
from powerplan.runner.agent_files import sync_agent_files
from powerplan.runner.agents_plan import PlanReport, give_plan, read_plan
from powerplan.runner.hooks import commit_with_hooks, usual_message
from powerplan.storage.places import PLAN_VARIABLE
from powerplan.workspaces.saving import restore_aside, save_files
from powerplan.workspaces.setup import is_manifest
from powerplan.workspaces.workspace import Workspace

_CAUSES: dict[Stop, Cause] = {
    "error": "crash",
    "login": "doubt",
    "limit": "limit",
    "budget": "money",
    "context": "overrun",
    "timeout": "overrun",
    "idle": "overrun",
    "cancelled": "stopped",
}
STOPPED = "The run was stopped."


@dataclass
class Attempt:
    """The run fills in the first fields, and reads the others once `run` has returned."""

    candidate: Candidate
    role: Role
    agent_name: str
    workspace: Workspace
    plan: tuple[bytes, bytes]
    """As the person has it, and with what earlier sessions have added."""
    prompt: str
    log: Path
    seconds: float
    max_cost: float | None
    cancelled: Event = field(default_factory=Event)

    ending: Ending = field(default_factory=lambda: Ending("cancelled", STOPPED))
    setback: Setback | None = None
    objections: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def run(self, agent: Agent, report: Callable[[str, Usage], None]) -> None:
        workspace = self.workspace
        try:
            self._prepare(report)
        except Cancelled:
            self.setback = Setback("stopped", STOPPED)
            return
        if self.role == "review":
            self.ending = agent.run(self._request(), self.cancelled, report)
            return
        before = self.candidate
        self._store(workspace=str(workspace.root))
        workspace.unsaved_mark.touch()
        self.ending = agent.run(self._request(), self.cancelled, report)
        report("saving", self.ending.added)
        agents_message = self._agents_message()
        self.candidate, plan, notices = saved(workspace, self.candidate)
        self.notices += notices
        self._sync_notes()
        has_changed = self.candidate.work != before.work or self.candidate.plan_edit != before.plan_edit
        self.setback = self._judged(plan, has_changed)
        if self.setback is None:
            was_check = before.setback is not None and before.setback.cause == "check"
            self.candidate = replace(self.candidate, is_unchanged=was_check and not has_changed)
            self._pass_hooks_and_guard(agents_message)

    def _prepare(self, report: Callable[[str, Usage], None]) -> None:
        workspace, candidate = self.workspace, self.candidate
        workspace.git.cancelled = self.cancelled
        try:
            workspace.load(candidate.work, head=candidate.start, needed=candidate.files)
            if not workspace.is_set_up:
                report("setting up", Usage())
                log = workspace.project.new_log(candidate.ids[0], "setup")
                if failure := workspace.set_up(log, self.cancelled):
                    self.notices.append(f"Set-up failed for {candidate.label} ({failure}). See {log}")
                workspace.git.run("read-tree", "--reset", "-u", candidate.work)  # What it changed is no work.
        finally:
            workspace.git.cancelled = None  # Nothing may keep the work from being saved.
        restore_aside(workspace, Queue(workspace.project).aside(candidate), candidate.ref)
        give_plan(workspace, *self.plan, candidate.ids, self.agent_name)
        self._sync_notes()

    def _request(self) -> Request:
        workspace, candidate = self.workspace, self.candidate
        env = workspace.environment() | {
            "POWERPLAN_TASK": candidate.ids[0],
            "POWERPLAN_TASKS": " ".join(candidate.ids),
            "POWERPLAN_ROLE": self.role,
            "PLANWORK_AGENT": self.agent_name,
            PLAN_VARIABLE: str(workspace.plan),
        }
        request = Request(self.prompt, workspace.root, env, self.log, self.seconds, max_cost=self.max_cost)
        if self.role == "review":
            return replace(request, read_only=True)
        used = Usage(candidate.session_tokens, candidate.session_cost)
        return replace(request, resume=candidate.session, used=used)

    def _judged(self, plan: PlanReport, has_changed: bool) -> Setback | None:
        candidate, ending, log = self.candidate, self.ending, self.log.name
        if plan.setback:
            return replace(plan.setback, log=log)
        if cause := _CAUSES.get(ending.stop):
            cause = "doubt" if cause == "crash" and not has_changed else cause
            return Setback(cause, STOPPED if cause == "stopped" else ending.reason, log)
        if marked := [path for path in candidate.files if is_unresolved(self.workspace.root / path)]:
            return Setback("markers", f"A conflict is not resolved in {listed(marked)}.")
        if not (candidate.files or plan.is_ticked):
            return Setback("nothing", "The agent changed nothing.", log)
        return None

    def _pass_hooks_and_guard(self, agents_message: str) -> None:
        workspace, project = self.workspace, self.workspace.project
        try:
            committed = commit_with_hooks(workspace, self.candidate, agents_message, self.cancelled)
        except Cancelled:
            committed = Setback("stopped", STOPPED)
        if isinstance(committed, Setback):
            self.setback = committed
            return
        work, message = committed or (self.candidate.work, usual_message(self.candidate))
        if work == self.candidate.work:
            self.candidate = replace(self.candidate, message=message)
        else:
            self._store(
                work=work, message=message, files=Commits(project).changed(self.candidate.start, work)
            )
            Queue(project).keep_commit(self.candidate)
        self.objections = list(objections_to(project, self.candidate).values())

    def _agents_message(self) -> str:
        """That of its last commit, if it has made one. It may have left git in any state."""
        if not self.workspace.project.has_hooks(["commit-msg"]):
            return ""
        newest = ("log", "-1", "--no-show-signature", "--format=%B", "HEAD", "--not", self.candidate.start)
        return self.workspace.git.attempt(*newest).text

    def _sync_notes(self) -> None:
        if notice := sync_agent_files(self.workspace, self.agent_name, self.candidate.label)[1]:
            self.notices.append(notice)

    def _store(self, **changes: object) -> None:
        self.candidate = replace(self.candidate, **changes)  # type: ignore[arg-type]
        Queue(self.workspace.project).put(self.candidate)


def saved(workspace: Workspace, candidate: Candidate) -> tuple[Candidate, PlanReport, list[str]]:
    """Put the workspace's work on the candidate's ref. Also gives what to tell the person."""
    project = workspace.project
    queue, commits = Queue(project), Commits(project)
    aside = queue.aside(candidate)
    files = save_files(workspace, candidate.start, aside, candidate.ref, candidate.task_text)
    plan = read_plan(workspace, candidate.ids)
    if changed := commits.changed(candidate.work, files.tree):
        # The earlier work stays in reach, in case the agent has thrown it away.
        parents = list(dict.fromkeys((candidate.start, candidate.work)))
        work = commits.commit(files.tree, parents, f"{candidate.label}: {candidate.title}", lands=False)
        is_first = candidate.work == candidate.start
        candidate = replace(
            candidate, work=work, files=changed if is_first else commits.changed(candidate.start, work)
        )
        queue.keep_commit(candidate)
    if plan.has_more:
        aside.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.copy(workspace.plan, aside)
    submodules = sorted({*candidate.submodules, *files.submodules})
    candidate = replace(
        candidate,
        plan_edit=plan.edit,
        left_out=files.left_out,
        has_other_plan_edits=candidate.has_other_plan_edits or plan.has_more,
        submodules=submodules,
        workspace="",
    )
    queue.put(candidate)
    workspace.unsaved_mark.unlink(missing_ok=True)
    if any(map(is_manifest, changed)):
        workspace.forget_setup()
    notices = []
    if plan.dropped:
        notices.append(f"its agent's changes to {listed(plan.dropped)} in the plan are dropped.")
    if plan.has_more:
        notices.append(f"its other edits of {project.plan_path} do not land, and are kept in {aside}")
    if files.not_kept:
        notices.append(f"these are left out and cannot be kept: {listed(files.not_kept)}.")
    return candidate, plan, [f"{candidate.label}: {each}" for each in notices]
