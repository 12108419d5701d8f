"""`run` and `dry_run`, for the library and the command line."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event
from typing import TypedDict

from planwork_core.errors import InvalidArgument
from planwork_core.git import refs
from powerplan.agents.agent import Agent
from powerplan.landing.queue import HOLDING, Queue
from powerplan.plan.parse import parse
from powerplan.progress.notify import Notifier
from powerplan.runner.choosing import Chooser
from powerplan.runner.following import Moment
from powerplan.runner.loop import Run
from powerplan.runner.options import RunOptions
from powerplan.runner.reporting import Reporter, Watcher
from powerplan.runner.start import notices, only_run, open_run
from powerplan.runner.summary import RunSummary
from powerplan.storage.plan_file import PlanFile
from powerplan.team.readiness import Readiness


class ForeseenLanding(TypedDict):
    title: str
    tasks: list[str]
    reason: str
    """Why several tasks land together."""


class DryRun(TypedDict):
    success: bool
    trunk: str
    landings: list[ForeseenLanding]
    notices: list[str]


def run(
    plan: PlanFile,
    agent: Agent,
    options: RunOptions | None = None,
    *,
    watcher: Watcher | None = None,
    meanwhile: Callable[[], None] = lambda: None,
    cancelled: Event | None = None,
) -> RunSummary:
    """Have agents work through the plan. `watcher` gets each event; `meanwhile` runs as it waits."""
    options, cancelled = options or RunOptions(), cancelled or Event()
    if options.max_cost is not None and not agent.reports_cost:
        raise InvalidArgument(
            f"{agent.name} reports no cost, so --max-cost could not be kept.",
            "Use --with claude, or limit the run with --max-tasks.",
        )
    opening = open_run(plan, options, cancelled)
    project = opening.trunk.project
    with only_run(project):
        notifier = Notifier(project.settings.config.get("powerplan.notify", ""), project.root)
        reporter = Reporter(project.folder, [notifier.show, *filter(None, [watcher])])
        try:
            return Run(opening, agent, options, reporter).work(meanwhile)
        finally:
            if failure := notifier.close():
                reporter.notice(failure)


def dry_run(plan: PlanFile, options: RunOptions | None = None) -> DryRun:
    """What a run would do if nothing failed. It changes nothing."""
    options = options or RunOptions()
    opening = open_run(plan, options, Event(), is_dry=True)
    trunk = opening.trunk
    tip = trunk.tip_if_any or refs.head_of(trunk.project.checkout).commit
    moment = Moment(
        Readiness.of(plan, unattended=True),
        lambda: parse((tip and trunk.commits.plan_in(tip)) or b""),
        options.version,
    )
    chooser = Chooser(options, moment)
    stored = [each for each in Queue(trunk.project).all() if each.stage in HOLDING and not each.is_by_hand]
    landings = [ForeseenLanding(title=each.title, tasks=each.ids, reason="") for each in stored]
    landings += [
        ForeseenLanding(title=batch.title, tasks=[task.id for task in batch.tasks], reason=batch.reason)
        for batch in chooser.foresee(moment, stored)
    ]
    return {
        "success": True,
        "trunk": trunk.name,
        "landings": landings,
        "notices": list(notices(opening, chooser)),
    }
