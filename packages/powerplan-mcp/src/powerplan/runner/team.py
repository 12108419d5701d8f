"""The loop. One thread decides; each attempt has a thread of its own."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

from planwork_core.tools import Call
from powerplan.errors import Cancelled, TrunkBlocked
from powerplan.landing.programs import new_log
from powerplan.landing.protocol import Landing
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.landing.worktree import Worktree
from powerplan.runner.attempt import Attempt
from powerplan.runner.choosing import Chooser
from powerplan.runner.desk import Desk, desks_folder
from powerplan.runner.giving_back import forgive_attempts, give_up_claims, write_down
from powerplan.runner.options import Options
from powerplan.runner.units import Unit
from powerplan.runner.view import View
from powerplan.storage.editing import Edit
from powerplan.storage.record.view import DEFAULT_MINUTES
from powerplan.team.readiness import Readiness
from powerplan.team.reconciling import surveyed

_MOST_FAILURES_IN_A_ROW = 5
_TICK_SECONDS = 0.5
_TICKS_BETWEEN_FETCHES = 6


class Team:
    def __init__(self, home: Worktree, trunk: TrunkBranch, options: Options, view: View) -> None:
        self.stop = Event()
        self.why_stopped: str | None = None
        self.chooser = Chooser(options)
        self.landed: list[Unit] = []
        self._home = home
        self._trunk = trunk
        self._options = options
        self._view = view
        self._desks: dict[str, Desk] = {}
        self._busy: dict[str, Attempt] = {}
        self._ended: SimpleQueue[Attempt] = SimpleQueue()
        self._failures: Counter[str] = Counter()
        self._in_a_row: set[str] = set()
        self._exhausted: list[Attempt] = []
        """They are marked as failed only once it is clear that the fault was their own."""

    def work(self) -> None:
        self._take_over()
        try:
            while self._fill_desks():
                self._wait()
        finally:
            self.stop.set()
            while self._busy:
                self._conclude(self._ended.get())
            self._view.show([])
            self._clear_up()

    def _wait(self) -> None:
        """Until an attempt ends, or it is time to look for answers and new tasks."""
        for _ in range(_TICKS_BETWEEN_FETCHES if self._trunk.is_shared else 1):
            self._view.show(self._busy.values())
            with suppress(Empty):
                self._conclude(self._ended.get(timeout=_TICK_SECONDS))
                return
            if self.stop.is_set():
                return

    def _take_over(self) -> None:
        """From a run that was killed."""
        folder = desks_folder(self._home)
        with Landing(self._home, self._trunk, Call.none()).turn():
            names = [each.name for each in sorted(folder.glob("*")) if each.is_dir()]
        for name in names:
            desk = self._desks[name] = Desk(self._home, self._trunk, name)
            desk.unlock()
            Landing(desk.worktree, desk.trunk, Call.none()).recover()
            kept = desk.keep_attempt(new_log(self._home.folder, name, "killed"))
            give_up_claims(desk, kept and f"The run was killed. Its changes are on {kept}.", [])

    def _fill_desks(self) -> bool:
        """Whether anything is under way."""
        if len(self._busy) < self._options.agents:
            self._follow_remote()
        suffix = f"-{self._home.file.state().clone[:4]}" if self._trunk.is_shared else ""
        for number in range(1, self._options.agents + 1):
            name = f"run-{number}{suffix}"
            if name not in self._busy and (self.stop.is_set() or not self._start(name)):
                break
        if not self._busy and self._exhausted and not self.why_stopped:
            self._mark_failures()
            return self._fill_desks()  # A budget may go further now.
        return bool(self._busy) or self._follow_remote() or self._is_another_clone_busy()

    def _follow_remote(self) -> bool:
        """Where landings are pushed, take other clones' too. Whether there were any."""
        trunk = self._trunk
        if trunk.remote is None or self.stop.is_set():
            return False
        # A landing of ours that has the turn brings them itself.
        with suppress(Cancelled, TrunkBlocked), Landing(self._home, trunk, _at_once()).turn():
            tip, theirs = trunk.tip, trunk.fetched_tip()
            if theirs and theirs != tip and self._home.git.is_ancestor(tip, theirs):
                return trunk.advance(tip, theirs)
        return False

    def _is_another_clone_busy(self) -> bool:
        if self._trunk.remote is None or self.stop.is_set() or self.chooser.is_at_its_limit:
            return False
        record = self._home.file.reconciled()
        theirs = {id: each.agent for id, each in record.claims.items() if not record.is_in_this_clone(each)}
        self._view.waits_for(theirs)
        return bool(theirs)

    def _start(self, name: str) -> bool:
        if name not in self._desks:
            self._desks[name] = Desk(self._home, self._trunk, name)
        desk = self._desks[name]
        desk.refresh()

        def take(edit: Edit) -> tuple[Readiness, Unit | None]:
            readiness = Readiness(surveyed(desk.file, edit.record), name)
            unit = self.chooser.best(readiness, [each.unit for each in self._busy.values()])
            edit.subjects = unit.tasks if unit else []
            for task in edit.subjects:
                edit.record.claim(task, name, DEFAULT_MINUTES * 60)
            return readiness, unit

        self.chooser.plan_budget(desk.file, is_alone=not self._busy)
        readiness, unit = desk.file.edit("claim_task", take, claims=True).value
        if unit is None:
            return False
        self.chooser.begin(readiness, unit)
        desk.use()
        attempt = self._busy[name] = Attempt(desk, readiness, unit, self._options, self.stop)
        self._view.began(attempt)
        Thread(target=attempt.run, args=(self._ended.put,)).start()
        return True

    def _conclude(self, attempt: Attempt) -> None:
        del self._busy[attempt.desk.agent]
        self._view.ended(attempt)
        kind = attempt.ending.kind
        ids = [task.id for task in attempt.unit.tasks]
        if kind == "landed":
            self.landed.append(attempt.unit)
            self._in_a_row.clear()
            if not self.why_stopped:
                self._mark_failures()
        elif kind == "asked":
            self._write_down(attempt, failed=False)
        elif kind == "blocked":
            self.chooser.set_aside.update(ids)
        elif kind == "interrupted":
            self.halt(attempt.ending.reason or "An attempt broke off.")
        elif kind == "given up" or self._is_last_attempt(attempt):
            self.chooser.set_aside.update(ids)
            self._exhausted.append(attempt)
        if kind in ("failed", "blocked"):
            self._count_failure(attempt)

    def _is_last_attempt(self, attempt: Attempt) -> bool:
        """This run counts too, so that it ends even if the record cannot keep the count."""
        self._failures[attempt.origins[0]] += 1
        return max(attempt.number, self._failures[attempt.origins[0]]) >= self._options.attempts

    def _count_failure(self, attempt: Attempt) -> None:
        """When one task after another fails, the fault is not theirs."""
        self._in_a_row.add(attempt.origins[0])
        if len(self._in_a_row) >= _MOST_FAILURES_IN_A_ROW:
            forgive_attempts(self._home.file, list(self._in_a_row))
            self.halt(
                f"{len(self._in_a_row)} tasks failed with no landing between, so they are left open. "
                f"Is the agent logged in, and does the check pass on {self._trunk.name}? See {attempt.log}"
            )

    def halt(self, reason: str) -> None:
        self.why_stopped = self.why_stopped or reason
        self.stop.set()

    def _mark_failures(self) -> None:
        while self._exhausted:
            self._write_down(self._exhausted.pop(), failed=True)

    def _write_down(self, attempt: Attempt, *, failed: bool) -> None:
        file = self._trunk.plan_file() or self._home.file
        write_down(file.as_agent(None), attempt.origins, failed=failed)

    def _clear_up(self) -> None:
        for desk in self._desks.values():
            give_up_claims(desk, None, [])
            desk.remove(new_log(self._home.folder, desk.agent, "end"))
        folder = desks_folder(self._home)
        with suppress(OSError):
            folder.rmdir()
            if os.listdir(folder.parent) == [".gitignore"]:
                (folder.parent / ".gitignore").unlink()
                folder.parent.rmdir()
                folder.parents[1].rmdir()


def _at_once() -> Call:
    """With this, `Landing.turn` does not wait."""
    call = Call.none()
    call.cancelled.set()
    return call
