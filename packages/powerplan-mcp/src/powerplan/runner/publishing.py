"""Keeping the run's pull request up to date with its branch."""

from __future__ import annotations

import time

from planwork_core.errors import PlanworkError
from powerplan.landing.arrival import GUARD_TRAILER, TASK_TRAILER
from powerplan.plan.parse import parse
from powerplan.runner.pull_request import publish
from powerplan.runner.reporting import Reporter
from powerplan.runner.start import Opening

_PAUSE_SECONDS = 60


class Publisher:
    def __init__(self, opening: Opening, reporter: Reporter) -> None:
        self._opening = opening
        self._reporter = reporter
        self._published: str | None = None
        self._not_before = 0.0
        self._address: str | None = None

    def publish(self, *, at_end: bool) -> str | None:
        """Gives its address. A failure stops nothing, and the next run tries again."""
        tip = self._opening.trunk.remote_tip
        if tip and tip != self._published and (at_end or time.monotonic() > self._not_before):
            self._not_before = time.monotonic() + _PAUSE_SECONDS
            try:
                self._address = self._update(tip)
                self._published = tip
            except PlanworkError as error:
                self._reporter.notice(f"The pull request is not up to date. {error}")
        return self._address

    def _update(self, tip: str) -> str | None:
        trunk, base = self._opening.trunk, self._opening.base
        project, commits = trunk.project, f"refs/heads/{base}..{tip}"

        def trailers(key: str) -> list[str]:
            listing = ("log", "--first-parent", "--reverse", "--no-show-signature", commits)
            values = project.git.run(*listing, f"--format=%(trailers:key={key},valueonly)")
            return [line for line in values.splitlines() if line]

        plan = parse(trunk.commits.plan_in(tip) or b"")
        tasks = [
            (id, task.item.title if (task := plan.by_id.get(id)) else "") for id in trailers(TASK_TRAILER)
        ]
        if not tasks:
            return None
        address = publish(
            project.root,
            remote=trunk.remote or "origin",
            branch=trunk.name,
            base=base,
            title=plan.title or project.plan_path,
            check=project.settings.check,
            tasks=tasks,
            notes=trailers(GUARD_TRAILER),
            cancelled=project.cancelled,
        )
        if address != self._address:
            self._reporter.notice(f"Pull request: {address}")
        return address
