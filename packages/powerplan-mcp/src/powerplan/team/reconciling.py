"""Bringing the record up to date with other checkouts, the trunk and git's history."""

from __future__ import annotations

from pathlib import Path

from planwork_core.git import refs
from powerplan.identity.following import follow
from powerplan.identity.names import name_of
from powerplan.plan.model import Plan, Task
from powerplan.storage.outside.last_version import load_last_version
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.reconciling import reconcile
from powerplan.storage.record import ticks
from powerplan.storage.record.events import Finish, Reopening, TrunkArrival, Whereabouts, place_of
from powerplan.storage.record.ticks import is_settled
from powerplan.storage.record.view import RecordView
from powerplan.storage.state_folder import StateFolder
from powerplan.team.history import History
from powerplan.team.questions import note_answers
from powerplan.team.repository import Repository
from powerplan.team.survey import Survey, all_ids, open_ids, settled_ids


def surveyed(file: PlanFile, record: RecordView) -> Survey:
    """The plan's surroundings, with what they show added to the view. It stores nothing."""
    survey = Survey(file, record)
    # Each step builds on what those before it have added.
    if repository := survey.repository:
        _learn_names(survey, repository)
        _note_landings_of_version_0_2(survey, repository)
        _note_committed_ticks(survey, repository)
        _note_ticks_elsewhere(survey, repository)
        _search_history(survey, repository)
        _note_arrivals(survey, repository)
    note_answers(survey)
    return survey


def _learn_names(survey: Survey, repository: Repository) -> None:
    """Follow the tasks that were reworded where no call saw it, from the version that both copies share."""
    record, plan = survey.record, survey.plan
    for _, comparison in survey.comparisons:
        record.own_tasks = comparison.added_here
        record.rename(list(comparison.ours.pairs()))
        record.rename(list(comparison.theirs.pairs()))

    def follow_since_parting(commit: str | None, *versions: Plan) -> None:
        if earlier := repository.plan_at(repository.merge_base(record.head.commit, commit), plan):
            for version in versions:
                record.rename(list(follow(earlier, version).pairs()))

    events = (each.claim or each.outcome for each in record.ledger.entries.values() if not each.is_on_trunk)
    new = [event for event in events if event and event.time > record.last_version.traced]
    strangers = [
        event for event in new if event.task not in plan.derived(all_ids) and not record.is_here(event)
    ]
    for commit in filter(
        repository.has_commit, {commit for event in strangers for commit in event.heads[:1]}
    ):
        follow_since_parting(commit, plan)
        # After a squash, the shared version lacks the tasks that the branch had added.
        unfound = [each.words for each in strangers if commit in each.heads and not record.find(each.name)]
        for earlier in History(repository, record).versions_that_wrote(unfound, since=commit):
            record.rename(list(follow(earlier, plan).pairs()))
    if strangers:
        record.last_version = record.last_version._replace(traced=max(event.time for event in new))
    for copy in survey.distinct_copies:
        if copy.plan and _has_strange_ticks(copy.plan, plan):
            follow_since_parting(refs.head_of(copy.checkout).commit, copy.plan, plan)


def _has_strange_ticks(other: Plan, own: Plan) -> bool:
    """Whether the other copy has ticked tasks that this one lacks, or has in other words."""
    settled = other.derived(settled_ids)
    open_here = settled & own.derived(open_ids)
    is_reworded = any(name_of(own.by_id[id]) != name_of(other.by_id[id]) for id in open_here)
    return is_reworded or not settled <= own.derived(all_ids)


def _note_landings_of_version_0_2(survey: Survey, repository: Repository) -> None:
    """Finish a task that was left reopened by a landing that was killed after it had moved the trunk."""
    record = survey.record
    for key, entry in record.active():
        left = entry.outcome
        if isinstance(left, Reopening) and left.merge and repository.has_commit(left.merge):
            tips = (survey.trunk_tip, *(each.tip for each in survey.trunks))
            task = record.find(key)
            if task and any(repository.merge_base(left.merge, tip) == left.merge for tip in tips):
                record.settle("finished", task, left.agent, heads=[], place=place_of(left), time=left.time)


def _note_committed_ticks(survey: Survey, repository: Repository) -> None:
    """Record ticks by hand that other worktrees have committed. They then count for good."""
    record = survey.record
    for task, (copy, theirs) in survey.ticks_elsewhere().items():
        if any(task in comparison.verdicts for _, comparison in survey.comparisons):
            continue
        head = refs.head_of(copy.checkout)
        committed = repository.plan_at(head.commit, survey.plan)
        twin = committed.by_id.get(theirs.id) if committed else None
        if twin and is_settled(twin) and name_of(twin) == name_of(theirs):
            checkout, where = copy.checkout.name, copy.checkout.root.name
            place = Whereabouts(clone=record.folder.clone, checkout=checkout, where=where, branch=head.branch)
            record.settle(ticks.kind_shown(twin), task, twin.markers.agent, shown=twin, heads=[], place=place)
            record.last_version = record.last_version._replace(scanned=(), is_scan_current=False)


def _search_history(survey: Survey, repository: Repository) -> None:
    """Look for commits that have taken a tick back, or made a new one."""
    record, version = survey.record, survey.record.last_version
    tips = tuple(dict.fromkeys(filter(None, (record.head.commit, *(each.tip for each in survey.trunks)))))
    if not tips or (version.is_scan_current and version.scanned == tips):
        return
    open_somewhere = survey.plan.derived(open_ids).union(
        *(each.plan.derived(open_ids) for each in survey.trunks)
    )
    unticked = [
        task for task, entry in survey.entries(open_somewhere) if entry.kind in ("finished", "failed")
    ]
    old_ticks = survey.old_ticks()
    history = History(repository, record)
    history.finish_what_was_done_again(old_ticks, record.head.commit)
    for trunk in survey.trunks:
        ticked = _ticked_in(trunk.plan, record, _reopened_keys(record))
        history.finish_what_was_done_again(ticked, trunk.tip, {**record.place, "branch": trunk.name})
    history.reopen_what_was_taken_back(unticked, tips, version.scanned)
    if unticked or old_ticks:
        record.last_version = version._replace(scanned=tips, is_scan_current=True)


def _note_ticks_elsewhere(survey: Survey, repository: Repository) -> None:
    """Do what a call in each other checkout would, since only its own past tells a new tick from an old."""
    record = survey.record
    by_hand = {copy.path for copy, _ in survey.ticks_elsewhere().values()}
    reopened = _reopened_keys(record)
    for copy in survey.copies:
        ticked = _ticked_in(copy.plan, record, reopened) if copy.plan else []
        if copy.plan and (ticked or copy.path in by_hand):
            folder = StateFolder(Path(copy.path))
            there = record.seen_from(copy.plan, folder, load_last_version(folder))
            reconcile(there)
            History(repository, there).finish_what_was_done_again(ticked, there.head.commit)
            # git may be halfway through a change there, which must not hand a task out.
            if not any(isinstance(event, Reopening) for event in there.news):
                record.adopt(there)
                reopened = _reopened_keys(record)


def _reopened_keys(record: RecordView) -> list[str]:
    return [key for key, entry in record.active() if entry.kind == "reopened"]


def _ticked_in(plan: Plan, record: RecordView, keys: list[str]) -> list[Task]:
    tasks = (record.find(key, plan) for key in keys)
    return [task for task in tasks if task and is_settled(task)]


def _note_arrivals(survey: Survey, repository: Repository) -> None:
    """Record the finishes whose ticks have reached the trunk."""
    record, tip = survey.record, survey.trunk_tip
    if record.sharing:  # Then only what has reached the remote's trunk has landed for everyone.
        tip = survey.trunks[-1].tip if survey.trunks and survey.trunks[-1].tip != tip else None
    if tip in (None, record.last_version.landed):
        return
    entries = record.ledger.entries.items()
    awaited = {
        key: each.outcome
        for key, each in entries
        if isinstance(each.outcome, Finish) and not each.is_on_trunk
    }
    if trunk := repository.plan_at(tip, survey.plan) if awaited else None:
        record.last_version = record.last_version._replace(landed=tip)
        # All are found first, since each event that is added makes a new ledger for the next look-up.
        found = {key: record.find(key, trunk) for key in awaited}
        if archive := None if all(found.values()) else repository.archive_at(tip, trunk):
            found = {key: task or record.find(key, archive) for key, task in found.items()}
        for key, task in found.items():
            finish = awaited[key]
            if task and task.done and not ticks.is_old(task, finish):
                record.add(TrunkArrival(**record.about_key(key, task.id, finish.agent), of=finish.key))
