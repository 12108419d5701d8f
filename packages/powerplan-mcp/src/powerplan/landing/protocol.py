"""One landing, from the worker's files to the trunk's new commit.

The check must see the tick, and the tick must not count unless the check passes. So the record first says
that the task is open whatever its box shows, and `team.landed` finishes it once the trunk has moved.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from planwork_core.files import LockTimeout, locked
from planwork_core.git import clean_environment
from planwork_core.tools import Call
from powerplan.edits.guards import refuse_conflict
from powerplan.errors import Cancelled, CheckFailed, NotFound, NotLanded, TrunkBlocked
from powerplan.landing.catch_up import abort_own_merge, catch_up
from powerplan.landing.plan_swap import PlanSwap
from powerplan.landing.programs import end_of, new_log, run_logged
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.landing.worktree import Worktree
from powerplan.plan.model import Task
from powerplan.storage.editing import Edit
from powerplan.storage.record.events import Claim
from powerplan.storage.record.view import DEFAULT_MINUTES, RecordView
from powerplan.team.reconciling import surveyed

_ATTEMPTS = 5
_REPORT_SECONDS = 2

Tick = Callable[[Edit, list[Task]], None]
"""Drafts the ticks and notes, or refuses."""


class Arrival(NamedTuple):
    commit: str
    warnings: list[str]


class Landing:
    def __init__(self, worktree: Worktree, trunk: TrunkBranch, call: Call) -> None:
        self._worktree = worktree
        self._trunk = trunk
        self._call = call
        self._file = worktree.file
        self._swap = PlanSwap(worktree.file)
        self._began = self._reported = time.monotonic()
        self._reservations: list[Claim] = []

    def recover(self) -> list[str]:
        """After a kill. Gives the origins of the tasks that it had landed."""
        if not self._swap.is_pending:
            return []
        with self.turn():
            return self._settle()

    def land(self, origins: list[str], tick: Tick, message: str | None, title: str = "") -> Arrival:
        """All work must be committed. `message` is for a commit whose own message a hook refuses."""
        with self.turn():
            for _ in range(_ATTEMPTS):
                try:
                    arrival = self._attempt(origins, tick, message, title)
                finally:
                    self._settle()
                if arrival:
                    return arrival
        raise TrunkBlocked(f"{self._trunk.name} moved during each of {_ATTEMPTS} checks.", "Land again.")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One landing at a time in a repository, whatever its plan."""
        folder = self._worktree.checkout.common_dir / "powerplan"
        folder.mkdir(exist_ok=True)
        with ExitStack() as stack:
            while True:
                try:
                    lock = stack.enter_context(locked(folder / "landing.lock", 0.1))
                    break
                except LockTimeout:
                    self._meanwhile("Waiting for another landing")
            self._worktree.hold(lock)
            try:
                self._trunk.settle_checkout()
                yield
            finally:
                self._worktree.hold(None)
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(lock, fcntl.LOCK_UN)  # Also for what a hook has left running.

    def _attempt(self, origins: list[str], tick: Tick, message: str | None, title: str) -> Arrival | None:
        """None if the trunk moved meanwhile."""
        worktree, trunk = self._worktree, self._trunk
        tip, remote_tip = trunk.tip, trunk.fetched_tip()
        for each in filter(None, (tip, remote_tip)):
            catch_up(worktree, each, trunk.name)
        if not self._file.path.exists():
            raise NotFound(
                f"The plan was deleted or moved on {trunk.name}.",
                "Your work is committed here. To land it all the same, merge this branch with git.",
            )
        parent = remote_tip if remote_tip and not worktree.git.is_ancestor(remote_tip, tip) else tip
        began = self._file.clock()
        tasks = self._commit_tick(origins, tick, message)
        ticked = worktree.head
        if ticked == parent:
            return Arrival(parent, [])
        self._check(tasks[0])
        if worktree.head != ticked:
            raise NotLanded("A commit was made here during the check.", "Land again.")
        merge = self._merge_commit(parent, ticked, tasks, title or tasks[0].item.unlabelled)
        self._announce(origins, merge=merge, time=began, heads=[])
        self._swap.add_facts(merge=merge, ticked=ticked)
        if not trunk.remote:
            return Arrival(merge, []) if trunk.advance(tip, merge) else None
        if not trunk.push(merge, remote_tip):
            return None
        try:
            trunk.advance(tip, merge)
        except TrunkBlocked as error:
            return Arrival(merge, [f"It is pushed, but the local {error.message}"])
        return Arrival(merge, [])

    def _commit_tick(self, origins: list[str], tick: Tick, message: str | None) -> list[Task]:
        worktree = self._worktree
        draft = Edit(self._file.reconciled())
        refuse_conflict(draft.plan)
        tasks = self._find(draft.record, origins)
        tick(draft, tasks)
        outcome = draft.finish()
        self._reservations = [
            event for event in draft.record.news if isinstance(event, Claim) and event.reserved
        ]
        self._announce(origins)
        self._swap.make(outcome.before.data, outcome.after.data, origins=origins, parent=worktree.head)
        if outcome.hunks:
            worktree.commit(f"chore: tick {tasks[0].id}", fallback=message, only=worktree.plan_path)
        return tasks

    def _announce(self, origins: list[str], **details: Any) -> None:
        """A task that was completed before the landing stays so."""
        agent = self._file.agent

        def change(edit: Edit) -> None:
            record = edit.record
            for task in self._find(record, origins):
                record.require_free(task, agent)
                entry = record.entry(task)
                if not task.done or entry.kind == "reopened":
                    if agent and not entry.claim:
                        record.claim(task, agent, DEFAULT_MINUTES * 60)
                    record.settle("reopened", task, agent, signer=agent or "", heads=details.get("heads"))
                    vars(record.news[-1]).update(details)

        self._file.edit("land_task", change)

    def _find(self, record: RecordView, origins: list[str]) -> list[Task]:
        tasks = [record.find(origin) for origin in origins]
        if not all(task and task.mark and not task.item.dropped for task in tasks):
            raise NotFound(
                f"The task was removed, dropped or deferred on {self._trunk.name}.",
                "Your work is committed here. To land it all the same, add a task for it.",
            )
        return [task for task in tasks if task]

    def _check(self, task: Task) -> None:
        worktree, settings = self._worktree, self._worktree.settings
        if not settings.check:
            return
        log = new_log(worktree.folder, task.id, "check")
        self._call.progress(time.monotonic() - self._began, None, "Checking")
        failure = run_logged(
            settings.check,
            worktree.checkout.root,
            clean_environment(),
            log,
            seconds=settings.seconds,
            cancelled=self._call.cancelled,
            meanwhile=lambda: self._meanwhile("Checking"),
        )
        if failure is None:
            log.unlink()
            return
        raise CheckFailed(
            f"The check failed ({failure}).",
            f"{self._trunk.name} is merged in here, and untouched. Fix the cause, then land again.",
            output=end_of(log),
            log=str(log),
        )

    def _merge_commit(self, parent: str, ticked: str, tasks: list[Task], title: str) -> str:
        """It has the very tree that was checked."""
        worktree = self._worktree
        ids = tasks[0].id if len(tasks) == 1 else f"{tasks[0].id} to {tasks[-1].id}"
        trailers = [f"Task: {task.id}" for task in tasks] + [f"Agent: {self._file.agent or 'none'}"]
        subject = f"Merge {ids} into {self._trunk.name}: {title[:100]} ({self._file.agent or 'no agent'})"
        text = worktree.checkout.git_dir / "POWERPLAN_MSG"
        text.write_bytes("\n".join((subject, "", *trailers, "")).encode())
        self._hook("pre-merge-commit")
        self._hook("commit-msg", str(text))
        signing = ["-S"] if worktree.settings.signs else []
        parents = ("-p", parent, "-p", ticked)
        return worktree.run("commit-tree", *signing, *parents, "-F", str(text), f"{ticked}^{{tree}}")

    def _hook(self, name: str, *arguments: str) -> None:
        worktree = self._worktree
        if Path(worktree.checkout.root, worktree.settings.hooks, name).exists():
            worktree.run("hook", "run", "--ignore-missing", name, "--", *arguments)

    def _settle(self) -> list[str]:
        """Finish the tasks if the trunk has moved, and take the tick back if not."""
        worktree, facts = self._worktree, self._swap.facts()
        abort_own_merge(worktree)
        if "origins" not in facts:
            return []
        if "merge" in facts and self._trunk.has(facts["merge"]):
            self._file.edit("land_task", lambda edit: self._finish(edit, facts["origins"], facts["merge"]))
            head = worktree.head
            if head == facts.get("ticked") or worktree.git.is_ancestor(head, facts["merge"]):
                worktree.run("update-ref", "-m", "land_task", "HEAD", facts["merge"], head)
            self._swap.keep()
            return list(facts["origins"])
        record = self._file.reconciled()
        is_reopened = any(record.ledger.entry(each).kind == "reopened" for each in facts["origins"])
        if facts["old"] == facts["new"] or not is_reopened:
            self._swap.keep()
            return []
        self._swap.take_back()
        if self._is_tick_alone(facts["parent"]):
            worktree.run("reset", "-q", facts["parent"])
        return []

    def _is_tick_alone(self, parent: str) -> bool:
        """Whether no other commit has been made since."""
        worktree = self._worktree
        listing = worktree.run("log", "-1", "-z", "--name-only", "--no-show-signature", "--format=%P")
        return [each.strip() for each in listing.split("\0") if each.strip()] == [parent, worktree.plan_path]

    def _finish(self, edit: Edit, origins: list[str], merge: str) -> None:
        record = edit.record
        surveyed(self._file, record)
        edit.subjects = [task for each in origins if (task := record.find(each))]
        for event in self._reservations:
            if step := record.find(event.name):
                record.claim(step, event.agent or "", event.seconds, reserved=True)

    def _meanwhile(self, doing: str) -> None:
        if self._call.cancelled.is_set():
            raise Cancelled("The landing was cancelled.", "The task is still yours.")
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self._reported = time.monotonic()
            self._call.progress(self._reported - self._began, None, doing)
            self._file.check_in()  # That renews the claim.
