"""Before a claim: bringing a worktree up to the trunk, and waiting for work."""

from __future__ import annotations

import time

from planwork_core.git import refs
from planwork_core.tools import Call
from planwork_core.wording import listed
from powerplan.errors import Cancelled, GitProblem, MergeConflict
from powerplan.landing.by_hand import BranchLanding
from powerplan.landing.catch_up import catch_up
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import seen_ref
from powerplan.team.readiness import Readiness

_SECONDS_BETWEEN_LOOKS = 0.2
_REPORT_SECONDS = 5


class Updates:
    def __init__(self, file: PlanFile, call: Call) -> None:
        landing = BranchLanding(file, call)
        landing.recover()
        self._worktree, self._trunk = landing.worktree, landing.trunk
        self._tips: list[str] = []
        self.warnings: list[str] = []

    def bring(self) -> None:
        """If the trunk has moved since the last time."""
        worktree, trunk = self._worktree, self._trunk
        if trunk.checked_out() == worktree.checkout:
            return
        shared = refs.tip(worktree.checkout, seen_ref(worktree.project.folder.key, "trunk"))
        tips = list(filter(None, (trunk.tip, shared)))
        new = [
            tip for tip in tips if tip not in self._tips and not worktree.git.is_ancestor(tip, worktree.head)
        ]
        self._tips = tips
        if new:
            obstacle = self._merge(new)
            self.warnings = (
                [f"This worktree was not brought up to {trunk.name}: {obstacle}"] if obstacle else []
            )

    def _merge(self, tips: list[str]) -> str | None:
        worktree = self._worktree
        changes = worktree.changes()
        if worktree.under_way:
            return f"a {worktree.under_way} is under way."
        if changes.work:
            return f"it has uncommitted work ({listed(changes.work)})."
        try:
            worktree.save(changes, None)
            for tip in tips:
                catch_up(worktree, tip, self._trunk.name, keep_conflicts=False)
        except (MergeConflict, GitProblem) as error:
            return error.message
        return None


class Wait:
    def __init__(self, file: PlanFile, seconds: float, updates: Updates | None, call: Call) -> None:
        self._file = file
        self._seconds = seconds
        self._updates = updates
        self._call = call
        self._began = self._reported = time.monotonic()

    def for_a_change(self, since: Readiness) -> bool:
        """False once the time is up, or if nobody is doing anything that could make a task ready."""
        if not self._has_prospects(since):
            return False
        self._call.step_aside()
        while (waited := time.monotonic() - self._began) < self._seconds:
            if self._call.cancelled.wait(min(_SECONDS_BETWEEN_LOOKS, self._seconds - waited)):
                raise Cancelled("The wait was cancelled.", "Nothing was claimed.")
            if time.monotonic() - self._reported > _REPORT_SECONDS:
                self._reported = time.monotonic()
                self._call.progress(waited, self._seconds, "Waiting for a task")
            if self._updates:
                self._updates.bring()
            if _situation(Readiness.of(self._file)) != _situation(since):
                return True
        return False

    def _has_prospects(self, readiness: Readiness) -> bool:
        survey = readiness.survey
        others_work = any(claim.agent != self._file.agent for claim in readiness.claims.values())
        others_work = others_work or any(each.involves("queued") for each in survey.held.values())
        is_on_trunk = survey.trunk_name == survey.record.head.branch
        merges_arrive = is_on_trunk or (self._updates and not self._updates.warnings)
        merge_is_due = any(each.awaits_merge for each in survey.held.values())
        other_plans_work = any(need.state == "open" for need in readiness.plan.foreign.values())
        return bool(
            others_work or other_plans_work or readiness.questions or (merges_arrive and merge_is_due)
        )


def _situation(readiness: Readiness) -> object:
    held = {position: standing[:2] for position, standing in readiness.survey.held.items()}
    return readiness.plan.data, readiness.plan.foreign, held, readiness.questions.keys()
