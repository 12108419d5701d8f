"""One landing: a merge commit with the very tree that passed. Moving the trunk is the one step that decides.

A journal is written before that step, so whoever has the next turn finishes what a kill has cut off.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.git import refs
from planwork_core.wording import listed
from powerplan.errors import TrunkBlocked
from powerplan.landing.checkouts import follow_branch, settle_checkout
from powerplan.landing.journal import JOURNAL, read_journal
from powerplan.landing.queue import Candidate, Queue
from powerplan.landing.trunk_branch import Footing, TrunkBranch, usual_trunk
from powerplan.landing.turn import Turn
from powerplan.storage.plan_file import PlanFile
from powerplan.team.candidates import record_landing
from powerplan.workspaces.project import Project

TASK_TRAILER = "Task"
GUARD_TRAILER = "Guard"


class Arrival(NamedTuple):
    commit: str
    warnings: list[str]


class _Landing(NamedTuple):
    branch: str
    merge: str
    parent: str
    candidates: list[str]
    plan: str
    """The copy through which the record is told."""
    worker_head: str | None
    """If that copy's checkout is a worker's, which follows."""


def land(
    trunk: TrunkBranch,
    footing: Footing,
    head: str,
    candidates: Sequence[Candidate],
    file: PlanFile,
    plan_before: bytes | None = None,
) -> Arrival | None:
    """Only with the turn. None if the trunk has moved on from its footing."""
    project = trunk.project
    if trunk.tip != footing.local:
        return None
    usual = _message(trunk.name, candidates)
    message = trunk.through_hook(usual, f"chore: merge{usual.removeprefix('Merge')}")
    merge = trunk.commits.commit(f"{head}^{{tree}}", [footing.parent, head], message)
    worker_head = refs.head_of(project.checkout).commit if candidates[0].is_by_hand else None
    names = [each.name for each in candidates]
    landing = _Landing(trunk.name, merge, footing.parent, names, file.location, worker_head)
    project.folder.write(JOURNAL, json.dumps(landing).encode(), locked=False)
    try:
        if not trunk.remote:
            return Arrival(merge, []) if trunk.advance(footing.local, merge, plan_before) else None
        if not trunk.push(merge, footing):
            return None
        try:
            trunk.advance(footing.local, merge, plan_before)
        except TrunkBlocked as error:
            return Arrival(merge, [f"It is pushed, but the local {error.message}"])
        return Arrival(merge, [])
    finally:
        settle(trunk)


def settle_after_kill(file: PlanFile) -> None:
    """Unless a landing is under way, which does it itself."""
    project = Project(file)
    turn = Turn(project)
    if turn.take():
        try:
            settle(TrunkBranch(project, usual_trunk(project)))
        finally:
            turn.give_up()


def settle(trunk: TrunkBranch) -> list[Candidate]:
    """Only with the turn. Finish the last landing if its trunk has moved, and give what it has landed."""
    project = trunk.project
    settle_checkout(project, trunk.commits)
    fields = read_journal(project.folder, JOURNAL, len(_Landing._fields))
    if fields is None:
        return []
    landing, queue = _Landing(*fields), Queue(project)
    target = trunk if landing.branch == trunk.name else TrunkBranch(project, landing.branch)
    landed = []
    if _has_arrived(target, landing.merge):
        landed = queue.named(landing.candidates)
        _finish(target, landing, landed)
        queue.remove(landed)
    Path(project.folder.file(JOURNAL)).unlink()
    return landed


def _has_arrived(trunk: TrunkBranch, merge: str) -> bool:
    if trunk.tip_if_any in (merge, None):
        return trunk.tip_if_any == merge
    if not trunk.has(merge):
        with suppress(TrunkBlocked):  # A push that was cut off may have gone through.
            trunk.fetch()
    return trunk.has(merge)


def _finish(trunk: TrunkBranch, landing: _Landing, candidates: list[Candidate]) -> None:
    project = trunk.project
    is_there = Path(landing.plan).exists()
    file = PlanFile(landing.plan, None, project.file.session) if is_there else project.file.as_agent(None)
    if candidates:
        record_landing(
            file,
            {key: each.agent for each in candidates for key in each.keys},
            branch=landing.branch,
            parent=landing.parent,
            since=min(each.since for each in candidates),
            keep_steps=landing.worker_head is not None,
        )
    checkout = file.state().checkout
    if landing.worker_head and checkout and is_there and refs.head_of(checkout).commit == landing.worker_head:
        follow_branch(project, trunk.commits, checkout, landing.merge)


def _message(branch: str, candidates: Sequence[Candidate]) -> str:
    first = candidates[0]
    subject = f"Merge {first.label} into {branch}: {first.title[:100]} ({first.agent or 'no agent'})"
    if len(candidates) > 1:
        subject = f"Merge {listed([each.label for each in candidates], 6)} into {branch}"
    trailers = [f"{TASK_TRAILER}: {id}" for each in candidates for id in each.ids]
    trailers += dict.fromkeys(f"Agent: {each.agent or 'none'}" for each in candidates)
    trailers += [f"{GUARD_TRAILER}: {each.label}: {said}" for each in candidates for said in each.objections]
    return "\n".join((subject, "", *trailers, ""))
