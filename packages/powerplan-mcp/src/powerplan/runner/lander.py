"""Starting checks, landing what has passed, and sending back what has not."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from planwork_core.wording import listed
from powerplan.errors import Cancelled, TrunkBlocked
from powerplan.landing.arrival import land, settle
from powerplan.landing.check import Check, Passes, Verdict, has_anything_to_check
from powerplan.landing.queue import Candidate, Setback
from powerplan.landing.turn import Turn
from powerplan.logs import end_of
from powerplan.runner.following import Moment
from powerplan.runner.parts import RunParts
from powerplan.runner.policy.checking import Checking
from powerplan.runner.reporting import Halt
from powerplan.workspaces.setup import is_manifest, proposed_setup
from powerplan.workspaces.workspace import Workspace

_RETRY_SECONDS = 5
_LINGERING = 0.15
"""How long a check waits for more work, as a share of its own length."""
_SHORTEST_LINGER = 0.1


@dataclass
class _Running:
    workspace: Workspace
    cancelled: Event = field(default_factory=Event)
    began: float = field(default_factory=time.monotonic)


class Lander:
    def __init__(self, run: RunParts) -> None:
        self._run = run
        project, options = run.project, run.options
        self.turn = Turn(project)
        self._passes = Passes(project)
        self._is_checked = has_anything_to_check(project)
        self._checking = Checking(passed=set(self._passes.trees), is_gathering=options.start_red)
        self._workspaces = [Workspace(project, f"check-{n + 1}") for n in range(options.checks)]
        self._used: set[Workspace] = set()
        self._running: dict[str, _Running] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._retry_at = 0.0
        self.halt: Halt | None = None
        """Why nothing can land, for now."""
        self.is_red = False
        self.is_waiting = False
        """For its turn, or for more work to check at once."""
        self._check_seconds = 0.0

    @property
    def trunk_has_passed(self) -> bool:
        return not self._is_checked or self._run.stack.base.tree in self._checking.passed

    @property
    def is_gathering(self) -> bool:
        return self._checking.is_gathering and self._run.stack.base.tree in self._checking.failed

    def step(self, moment: Moment, *, wants_trunk: bool = False) -> bool:
        """Whether the queue or the trunk has changed, so that all must be looked at again."""
        trees = [layer.tree for layer in self._run.stack.layers]
        if not self._is_checked:
            self._checking.passed = set(trees)
        self.is_waiting = False
        while True:
            decision = self._checking.decide(trees, wants_trunk=wants_trunk)
            for tree in decision.pointless:
                self._running[tree].cancelled.set()
            self._note_colour(is_red=decision.is_red, tree=trees[-1] if self.is_gathering else trees[0])
            # A landing changes no tree, so the next check need not wait for it.
            if decision.check is not None and self._start_check(decision.check, decision.land):
                continue
            if decision.land and time.monotonic() >= self._retry_at and self._land(decision.land, moment):
                return True
            if decision.blame and self._blame(decision.blame, moment):
                return True
            if not decision.blame or self.is_red:
                return False

    def rest(self) -> None:
        if not self._running:
            self.turn.give_up()

    def cancel(self) -> None:
        for each in self._running.values():
            each.cancelled.set()

    def remove_workspaces(self) -> None:
        """Unless a `land_task` is using one."""
        for workspace in self._workspaces if self.turn.take() else ():
            workspace.remove()

    def retry_now(self) -> None:
        self._retry_at = 0

    def follow_remote(self) -> None:
        """Take what other clones have landed."""
        trunk = self._run.trunk
        try:
            trunk.fetch()
            local, remote = trunk.tip, trunk.remote_tip
            is_behind = remote and remote != local and self._run.project.git.is_ancestor(local, remote)
            if remote and is_behind and self._take_turn():
                trunk.advance(local, remote)
        except TrunkBlocked:
            pass  # A landing will say why.

    def _take_turn(self) -> bool:
        was_ours = self.turn.is_ours
        if not self.turn.take():
            self.is_waiting = True
            return False
        if not was_ours:
            self._run.books.landed(settle(self._run.trunk))
        return True

    def _start_check(self, length: int, passed: int) -> bool:
        busy = [each.workspace for each in self._running.values()]
        workspace = next((each for each in self._workspaces if each not in busy), None)
        if workspace is None or self._lingers(length, passed) or not self._take_turn():
            return False
        stack = self._run.stack
        layer, base, candidates = stack.layers[length], stack.base, stack.candidates[:length]
        ids = tuple(id for each in candidates[passed:] for id in each.ids)
        files = [path for each in candidates for path in each.files] + [self._run.project.plan_path]
        log = self._run.project.new_log(ids[-1] if ids else self._run.trunk.name, "check")
        # Set-up may read files that we do not know of, so it starts afresh where that could mislead.
        is_retry = any(each.is_unchanged for each in candidates)
        if workspace.git_dir.is_dir() and (is_retry or workspace not in self._used):
            workspace.forget_setup()
        self._used.add(workspace)
        running = self._running[layer.tree] = _Running(workspace)
        self._checking.running.add(layer.tree)
        check = Check(workspace, self._passes, log, running.cancelled)

        def work() -> Verdict | None:
            try:
                return (
                    check.of_work(layer.commit, base.commit, files) if length else check.of_trunk(base.commit)
                )
            except Cancelled:
                return None

        self._run.reporter.say("checking", tasks=ids, log=log.name)
        self._run.jobs.start(
            work, lambda verdict: self._checked(layer.tree, ids, length - passed, log, verdict)
        )
        return True

    def _lingers(self, length: int, passed: int) -> bool:
        """Agents that began together often end together, and one check can then take all their work."""
        queue = self._run.stack.candidates
        if not passed < length == len(queue):
            return False
        patience = self._check_seconds * _LINGERING
        arrived = queue[passed].since
        has_siblings = any(each.since < arrived for each in self._run.books.at("working"))
        self.is_waiting = has_siblings and patience > _SHORTEST_LINGER and time.time() < arrived + patience
        return self.is_waiting

    def _checked(
        self, tree: str, ids: tuple[str, ...], length: int, log: Path, verdict: Verdict | None
    ) -> None:
        began = self._running.pop(tree).began
        self._checking.running.discard(tree)
        self._run.reporter.say("checked", tasks=ids, log=log.name, text=(verdict and verdict.failure) or "")
        if verdict:
            self._verdicts[tree] = verdict
            self._checking.record(tree, has_passed=not verdict.failure, length=length)
        if verdict and verdict.failure:
            self._passes.forget(tree)
            return
        log.unlink(missing_ok=True)
        if verdict:
            self._run.blame.note_pass()
            self._check_seconds = time.monotonic() - began
            self._passes.add(verdict.rewritten or tree)

    def _land(self, length: int, moment: Moment) -> bool:
        stack = self._run.stack
        if not (self.turn.is_ours or self._take_turn()):
            return False
        layer, candidates = stack.layers[length], stack.candidates[:length]
        rewritten = self._verdicts[layer.tree].rewritten if layer.tree in self._verdicts else None
        head = stack.with_rewrites(length, rewritten) if rewritten else layer.commit
        before = stack.plan_before(length, moment) if self._run.plan.is_writable else None
        try:
            arrival = land(self._run.trunk, stack.footing, head, candidates, self._run.plan.file, before)
        except TrunkBlocked as blocked:
            if self.halt is None:
                self._run.reporter.notice(
                    f"{listed([each.label for each in candidates])} stays queued. {blocked.message}"
                )
            self.halt = Halt.of(blocked)._replace(remedy="Deal with that, and run the same command.")
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            return False
        if arrival:
            self.halt, self._checking.is_gathering = None, False
            if rewritten:
                self._checking.record(rewritten, has_passed=True, length=0)
            else:
                stack.note_landing(arrival.commit, length)
            self._run.books.landed(candidates)
            self._report_landing(candidates, arrival.commit, arrival.warnings)
        return True

    def _report_landing(self, candidates: list[Candidate], commit: str, warnings: list[str]) -> None:
        for each in candidates:
            self._run.reporter.say("landed", each, text=commit)
            if each.left_out:
                folder = self._run.books.queue.aside(each)
                self._run.reporter.notice(
                    f"{each.label}: left out, and kept in {folder}: {listed(each.left_out)}"
                )
            if each.is_unchanged:
                self._run.reporter.flaky += each.ids
        for warning in warnings:
            self._run.reporter.notice(warning)

    def _blame(self, length: int, moment: Moment) -> bool:
        """False if the trunk is to be checked first, or the run stops."""
        below, layer = self._run.stack.layers[length - 1 : length + 1]
        candidate, verdict = self._run.stack.candidates[length - 1], self._verdicts[layer.tree]
        proposal = self._proposed_setup()
        if proposal and any(map(is_manifest, candidate.files)):
            reason = f"{candidate.label} fails the check with changed dependencies, which no set-up installs."
            self.halt, self.is_red = Halt(reason, end_of(verdict.log), proposal), True
            return False
        is_last_chance = self._run.blame.attempts_left(candidate, moment) <= 1 and not candidate.has_grace
        if not self._checking.may_blame(candidate.name, below.tree, is_last_chance=is_last_chance):
            return False
        self._run.books.set_back(candidate, Setback("check", verdict.failure or "", verdict.log.name), moment)
        return True

    def _proposed_setup(self) -> str:
        has_setup = any(each.steps for each in self._workspaces)
        return "" if has_setup else proposed_setup(self._run.project.root)

    def _note_colour(self, *, is_red: bool, tree: str) -> None:
        if self.is_red:
            self.halt = None
        self.is_red = is_red
        if not is_red:
            return
        self._run.blame.note_red_trunk()
        verdict = self._verdicts[tree]
        cures = [
            self._proposed_setup(),
            "The check runs at the top of the repository. "
            "It sees only committed files, and the ignored ones that .worktreeinclude names.",
            "" if self.is_gathering else "In a new project, pass --start-red.",
        ]
        where = "with all that is queued" if self.is_gathering else f"on {self._run.trunk.name} itself"
        reason = f"{verdict.failure} That is so {where}, so no task is blamed. Log: {verdict.log}"
        self.halt = Halt(reason, end_of(verdict.log), "\n".join(filter(None, cures)))
