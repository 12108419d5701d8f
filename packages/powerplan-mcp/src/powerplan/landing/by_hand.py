"""Landing a worker's own branch, for `land_task`."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from planwork_core.tools import Call
from planwork_core.wording import listed
from powerplan.edits.guards import refuse_conflict
from powerplan.errors import Cancelled, CheckFailed, Held, NotFound, NotLanded, TrunkBlocked
from powerplan.landing.arrival import Arrival, land, settle
from powerplan.landing.catch_up import abort_own_merge, catch_up
from powerplan.landing.check import Check, Passes, has_anything_to_check
from powerplan.landing.grafting import task_text
from powerplan.landing.guarding import objections_to
from powerplan.landing.journal import is_unsettled
from powerplan.landing.queue import Candidate, Queue, candidate_name
from powerplan.landing.trunk_branch import TrunkBranch, usual_trunk
from powerplan.landing.turn import Turn
from powerplan.landing.worktree import UncommittedFiles, Worktree
from powerplan.logs import end_of
from powerplan.plan.model import Task
from powerplan.plan.parse import parse
from powerplan.storage.plan_file import PlanFile
from powerplan.team.candidates import TaskKeys, drafted_tick, record_landing
from powerplan.workspaces.project import Project
from powerplan.workspaces.setup import proposed_setup
from powerplan.workspaces.workspace import Workspace

_MOST_CHECKS = 20
_REPORT_SECONDS = 2


class BranchLanding:
    def __init__(self, file: PlanFile, call: Call) -> None:
        self._file = file
        self._call = call
        self.project = project = Project(file, cancelled=call.cancelled, is_workers=True)
        self.worktree = Worktree(project, project.checkout)
        abort_own_merge(self.worktree)
        self.trunk = TrunkBranch(project, usual_trunk(project))
        self._queue = Queue(project)
        self._began = self._reported = time.monotonic()

    def recover(self) -> list[str]:
        """After a kill. Gives the keys of the tasks that this agent had landed."""
        if not is_unsettled(self._file):
            return []
        with self._turn() as landed:
            return [key for each in landed if each.agent == (self._file.agent or "") for key in each.keys]

    def save(self, changes: UncommittedFiles, message: str | None) -> None:
        committing = Worktree(self.project, self.project.checkout, self._call.cancelled)
        committing.save(changes, message)

    def land(self, key: str, note: str | None, *, checklist: bool) -> Arrival:
        """All work must be committed."""
        with self._turn():
            for _ in range(_MOST_CHECKS):
                if arrival := self._attempt(key, note, checklist):
                    return arrival
        raise TrunkBlocked(f"{self.trunk.name} moved during each of {_MOST_CHECKS} checks.", "Land again.")

    @contextmanager
    def _turn(self) -> Iterator[list[Candidate]]:
        with Turn(self.project).awaited(lambda: self._meanwhile("Waiting for another landing")):
            yield settle(self.trunk)

    def _attempt(self, key: str, note: str | None, checklist: bool) -> Arrival | None:
        """None if the trunk moved meanwhile."""
        trunk, worktree, commits = self.trunk, self.worktree, self.trunk.commits
        trunk.fetch()
        footing = trunk.footing()
        for tip in dict.fromkeys((footing.local, footing.parent)):
            catch_up(worktree, tip, trunk.name)
        task, head = self._task(key), worktree.head
        ticked = drafted_tick(self._file, key, note, checklist=checklist)
        candidate = self._candidate(key, task, footing.parent, head)
        self._pass_guard(candidate)
        if ticked != commits.plan_in(head):
            work = self._commit(commits.with_plan(head, ticked), head, f"chore: tick {task.id}")
        elif (work := head) == footing.parent:
            agents = {key: candidate.agent}
            record_landing(
                self._file, agents, branch=trunk.name, parent=head, since=self._file.clock(), keep_steps=True
            )
            return Arrival(head, [])
        self._queue.put(candidate)
        try:
            work = self._checked(work, footing.parent, task)
            if worktree.head != head:
                raise NotLanded("A commit was made here during the check.", "Land again.")
            return land(trunk, footing, work, [candidate], self._file)
        finally:
            if not (is_unsettled(self._file) or self._queue.is_approved(candidate)):
                self._queue.remove([candidate])

    def _commit(self, tree: str, parent: str, message: str) -> str:
        """If a hook refuses our message, the worker's last one serves."""
        workers = self.project.git.run(
            "log", "-1", "--no-merges", "--first-parent", "--no-show-signature", "--format=%s", parent
        )
        return self.trunk.commits.commit(tree, [parent], self.trunk.through_hook(message, workers))

    def _task(self, key: str) -> Task:
        if not self._file.path.exists():
            raise NotFound(
                f"The plan was deleted or moved on {self.trunk.name}.",
                "Your work is committed here. To land it all the same, merge this branch with git.",
            )
        record = self._file.reconciled()
        refuse_conflict(record.plan)
        task = TaskKeys(record).find(key)
        if not (task and task.mark and not task.item.dropped):
            raise NotFound(
                f"The task was removed, dropped or deferred on {self.trunk.name}.",
                "Your work is committed here. To land it all the same, add a task for it.",
            )
        return task

    def _candidate(self, key: str, task: Task, start: str, head: str) -> Candidate:
        """It takes the name of the task's last one, which a person may have approved."""
        earlier = [each for each in self._queue.all() if each.is_by_hand and each.keys == [key]]
        # The worker may have edited its own copy, so only the trunk's can name a file for the guard.
        plan = parse(self.trunk.commits.plan_in(start) or b"", self._file.read())
        if checkout := self.trunk.checked_out():
            copy = self.project.folder.copy_in(checkout)
            plan = self._file.read(copy, plan) if Path(copy).exists() else plan
        theirs = TaskKeys(self._file.reconciled()).find(key, plan)
        return Candidate(
            name=earlier[0].name if earlier else candidate_name(task.id),
            keys=[key],
            ids=[task.id],
            title=task.item.title,
            agent=self._file.agent or "",
            stage="queued",
            since=self._file.clock(),
            start=start,
            work=head,
            task_text=task_text(plan, [theirs]) if theirs else task_text(self._file.read(), [task]),
            objections=earlier[0].objections if earlier else [],
            is_by_hand=True,
        )

    def _pass_guard(self, candidate: Candidate) -> None:
        said = objections_to(self.project, candidate)
        if said and not self._queue.is_approved(candidate):
            self._queue.put(replace(candidate, stage="held", objections=list(said.values())))
            raise Held(
                f"The guard objects: {listed(list(said.values()))}.",
                f"Undo that and land again. If it is meant, ask a person to run: "
                f"powerplan approve {candidate.ids[0]}",
                files=list(said),
            )

    def _checked(self, work: str, trunk: str, task: Task) -> str:
        """The commit that has passed, with what the check has rewritten."""
        project, commits = self.project, self.trunk.commits
        if not has_anything_to_check(project):
            return work
        self._call.progress(time.monotonic() - self._began, None, "Checking")
        log, passes = project.new_log(task.id, "check"), Passes(project)
        with self._workspace() as workspace:
            check = Check(workspace, passes, log, self._call.cancelled, lambda: self._meanwhile("Checking"))
            verdict = check.of_work(work, trunk, commits.changed(trunk, work))
        if verdict.failure:
            advice = "" if workspace.steps else proposed_setup(project.root)
            raise CheckFailed(
                verdict.failure,
                f"{self.trunk.name} is merged in here, and untouched. "
                f"Fix the cause, then land again. {advice}".strip(),
                output=end_of(log),
                log=str(log),
            )
        log.unlink(missing_ok=True)
        if verdict.rewritten:
            work = self._commit(verdict.rewritten, work, "chore: keep what the check rewrote")
        passes.add(commits.tree_of(work))
        return work

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        """A sandbox may let the cache folder be read only."""
        try:
            warm: Workspace | None = Workspace(self.project, "check-1")
        except OSError:
            warm = None
        if warm:
            yield warm
            return
        with tempfile.TemporaryDirectory(prefix="powerplan-", ignore_cleanup_errors=True) as folder:
            workspace = Workspace(self.project, "check-0", Path(folder).resolve())
            try:
                yield workspace
            finally:
                workspace.remove()

    def _meanwhile(self, doing: str) -> None:
        if self._call.cancelled.is_set():
            raise Cancelled("The landing was cancelled.", "The task is still yours.")
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self._reported = time.monotonic()
            self._call.progress(self._reported - self._began, None, doing)
            self._file.check_in()  # That renews the claim.
