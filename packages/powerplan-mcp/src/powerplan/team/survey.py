"""What holds tasks back from beyond this copy of the plan: the record, other copies and the trunk."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from planwork_core.git import refs
from powerplan.identity.following import follow
from powerplan.identity.names import id_in, name_of
from powerplan.markdown.task_line import DONE_MARKS
from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import notes_of
from powerplan.storage.look import Look
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record import ticks
from powerplan.storage.record.events import Event
from powerplan.storage.record.ledger import Entry
from powerplan.storage.record.ticks import is_settled
from powerplan.team.landed import finish_landed
from powerplan.team.repository import Copy, Repository
from powerplan.team.standing import Obstacle, Standing, State
from powerplan.team.trunk import Comparison, Trunk, Verdict, trunks
from powerplan.team.trunk_name import branch_tip, trunk_name


class Survey:
    def __init__(self, file: PlanFile, look: Look) -> None:
        self.look = look
        self.record = record = look.record
        self.plan = look.plan
        self.trunk_name: str | None = None
        self.behind = False
        """Whether the trunk has changed tasks that are open here."""
        self._repository = Repository.of(file, look.folder) if look.folder.checkout else None
        self._copies: list[Copy] = []
        self._trunks: list[Trunk] = []
        self._comparisons: list[tuple[Trunk, Comparison]] = []
        self._ticked_elsewhere: dict[Task, tuple[Copy, Task]] = {}
        if self._repository and not any(self.plan.conflict_lines()):
            self._look_around(self._repository)
        self.reopened = frozenset(task.position for task in self._old_ticks())
        """The positions of the tasks whose tick or failure here no longer counts."""
        self.lapsed: dict[int, Event] = {}
        self.held: dict[int, Standing] = dict(self._holds())
        """By position, the tasks that are not offered."""
        for id, claim in record.claims.items():
            obstacle = Obstacle("begun" if claim.reserved else "claimed", detail=claim.agent)
            position = self.plan.by_id[id].position
            if not (claim.reserved and position in self.held):
                self.held[position] = Standing("claimed", (obstacle,), claim)

    def _look_around(self, repository: Repository) -> None:
        record, plan = self.record, self.plan
        self._copies = repository.copies(self.look.folder, plan)
        others = [each.checkout for each in self._copies]
        self.trunk_name = trunk_name(repository, repository.configured_trunk(), others)
        if self.trunk_name:
            self._trunks = list(trunks(repository, record, self._copies, self.trunk_name))
        for trunk in self._trunks:
            if trunk.base:
                comparison = plan.derived(Comparison, trunk.base, trunk.plan)
                self._comparisons.append((trunk, comparison))
                record.own_tasks = comparison.added_here
                record.learn_names(comparison.ours)
                record.learn_names(comparison.theirs)
                self._find_removed_after_squash(repository, trunk, comparison)
        finish_landed(record, lambda commit: self._is_on_trunk(repository, commit))
        self._trace_strangers(repository)
        if self._copies:
            self._find_ticks_by_hand(repository)
        self._search_history(repository)
        self._note_landings(repository)

    def _is_on_trunk(self, repository: Repository, commit: str) -> bool:
        tips = [branch_tip(repository, self.trunk_name)] if self.trunk_name else []
        return any(
            repository.merge_base(commit, tip) == commit
            for tip in (*tips, *(each.tip for each in self._trunks))
        )

    def _find_removed_after_squash(
        self, repository: Repository, trunk: Trunk, comparison: Comparison
    ) -> None:
        """The version that both come from never had such a task, so only the trunk's history shows it."""
        own = [task for task in comparison.added_here if task.is_open and task.id not in trunk.plan.by_id]
        if own and repository.merge_base(self.record.head.commit, trunk.tip) != trunk.tip:
            from powerplan.team.history import History

            for task in History(repository, self.record).once_on(trunk.tip, own):
                comparison.verdicts[task] = Verdict("removed")

    def _trace_strangers(self, repository: Repository) -> None:
        """A task that the record knows and this copy does not may have been reworded here before any call."""
        record, seen = self.record, self.look.seen
        events = (each.claim or each.outcome for each in record.ledger.entries.values() if not each.is_spent)
        new = [event for event in events if event and event["time"] > seen.traced]
        ids = self.plan.derived(_all_ids) if new else ()
        strangers = [event for event in new if event["task"] not in ids and not record.is_here(event)]
        for commit in {commit for event in strangers for commit in event.get("heads", ())[:1]}:
            if earlier := repository.plan_at(repository.merge_base(record.head.commit, commit), self.plan):
                record.learn_names(follow(earlier, self.plan))
        if strangers:
            self.look.seen = seen._replace(traced=max(event["time"] for event in new))

    def _find_ticks_by_hand(self, repository: Repository) -> None:
        record, copies = self.record, self._copies
        key = ("settled", id(copies))
        # The list is kept with the result, so that its id cannot be given to another.
        _, settled = repository.remembered(key, lambda: (copies, self._settled_in_copies(repository)))
        renamed = {id_in(name) for pair in record.ledger.origins.items() for name in pair}
        for task_id in settled.keys() & (self._open_ids | renamed):
            for copy, theirs in settled[task_id]:
                task = record.find(name_of(theirs))
                if task and task.is_open and not record.entry(task).outcome:
                    self._ticked_elsewhere.setdefault(task, (copy, theirs))
        for task, (copy, theirs) in self._ticked_elsewhere.items():
            if not any(task in comparison.verdicts for _, comparison in self._comparisons):
                self._record_if_committed(repository, task, copy, theirs)

    def _settled_in_copies(self, repository: Repository) -> dict[str, list[tuple[Copy, Task]]]:
        found: dict[str, list[tuple[Copy, Task]]] = {}
        own_ids = self.plan.derived(_all_ids)
        for copy in {id(each.plan): each for each in reversed(self._copies)}.values():
            tasks = copy.plan.derived(_settled_tasks) if copy.plan else []
            for task in tasks:
                found.setdefault(task.id, []).append((copy, task))
            is_strange = any(task.id not in own_ids or self._is_reworded(task) for task in tasks)
            if copy.plan and is_strange:
                # It may have been reworded there as it was ticked.
                base = repository.merge_base(self.record.head.commit, refs.head_of(copy.checkout).commit)
                if earlier := repository.plan_at(base, self.plan):
                    self.record.learn_names(follow(earlier, copy.plan))
                    self.record.learn_names(follow(earlier, self.plan))
        return found

    def _is_reworded(self, theirs: Task) -> bool:
        return theirs.id in self._open_ids and name_of(self.plan.by_id[theirs.id]) != name_of(theirs)

    def _record_if_committed(self, repository: Repository, task: Task, copy: Copy, theirs: Task) -> None:
        """From then on it counts whatever that worktree has checked out."""
        head = refs.head_of(copy.checkout)
        committed = repository.plan_at(head.commit, self.plan)
        twin = committed.by_id.get(theirs.id) if committed else None
        if twin and is_settled(twin) and name_of(twin) == name_of(theirs):
            place = {"checkout": copy.checkout.name, "where": copy.checkout.root.name, "branch": head.branch}
            self.record.notice(task, twin, twin.markers.agent, heads=[], **place)
            self.look.seen = self.look.seen._replace(scanned=(), is_scan_current=False)

    def _search_history(self, repository: Repository) -> None:
        record, seen = self.record, self.look.seen
        tips = tuple(dict.fromkeys(filter(None, (record.head.commit, *(each.tip for each in self._trunks)))))
        if not tips or (seen.is_scan_current and seen.scanned == tips):
            return
        open_somewhere = self._open_ids.union(*(each.plan.derived(_open_ids) for each in self._trunks))
        unticked = [
            task for task, entry in self._entries(open_somewhere) if entry.kind in ("finished", "failed")
        ]
        old_ticks = list(self._old_ticks())
        if unticked or old_ticks:
            from powerplan.team.history import History

            history = History(repository, record)
            history.finish_what_was_done_again(old_ticks)
            history.reopen_what_was_taken_back(unticked, tips, seen.scanned)
            self.look.seen = seen._replace(scanned=tips, is_scan_current=True)

    def _note_landings(self, repository: Repository) -> None:
        record = self.record
        tip = branch_tip(repository, self.trunk_name) if self.trunk_name else None
        if record.remote:  # Then only what has reached the remote's trunk has landed for everyone.
            tip = self._trunks[-1].tip if self._trunks and self._trunks[-1].tip != tip else None
        if tip in (None, self.look.seen.landed):
            return
        entries = record.ledger.entries.items()
        awaited = {
            origin: each.outcome for origin, each in entries if each.kind == "finished" and not each.is_spent
        }
        if trunk := repository.plan_at(tip, self.plan) if awaited else None:
            self.look.seen = self.look.seen._replace(landed=tip)
            # All are found first, since each event that is added makes a new ledger for the next look-up.
            found = {origin: record.find(origin, trunk) for origin in awaited}
            if archive := None if all(found.values()) else repository.archive_at(tip, trunk):
                found = {origin: task or record.find(origin, archive) for origin, task in found.items()}
            for origin, task in found.items():
                finish = awaited[origin]
                if finish and task and task.done and not ticks.is_old(task, finish):
                    record.add_for("landed", origin, task.id, finish["agent"], of=finish["key"])

    @cached_property
    def _open_ids(self) -> set[str]:
        return self.plan.derived(_open_ids)

    def _entries(self, ids: set[str]) -> Iterator[tuple[Task, Entry]]:
        """Those of these tasks that the record knows."""
        for id in ids & self.record.ledger.by_id.keys():
            position = self.plan.by_id.position(id)
            if position is not None:
                task = self.plan.entries.at(position)
                yield task, self.record.entry(task)

    def _old_ticks(self) -> Iterator[Task]:
        record = self.record
        for origin, entry in record.active():
            task = record.find(origin) if entry.outcome else None
            if task and entry.outcome and ticks.is_old(task, entry.outcome):
                yield task

    def signer_elsewhere(self, task: Task) -> str | None:
        """Who signed a tick by hand in another worktree; empty if nobody did."""
        if task not in self._ticked_elsewhere:
            return None
        _, theirs = self._ticked_elsewhere[task]
        return theirs.markers.agent or ""

    def _holds(self) -> Iterator[tuple[int, Standing]]:
        """A later one overrules an earlier."""
        for task, (copy, theirs) in self._ticked_elsewhere.items():
            if self.record.entry(task).kind != "reopened":
                obstacle = Obstacle("unmerged" if theirs.done else "failed", worktree=str(copy.checkout.root))
                yield task.position, Standing("waiting" if theirs.done else "failed", (obstacle,))
        old_ticks = {self.plan.ids[position] for position in self.reopened}
        for task, entry in self._entries(self._open_ids | old_ticks):
            if entry.lapse:
                self.lapsed[task.position] = entry.lapse
            if entry.outcome and entry.kind != "reopened" and not (task.failed and entry.kind == "failed"):
                yield task.position, self._standing(task, entry.outcome)
            elif entry.candidate:
                queued = Obstacle("queued", detail=entry.candidate["agent"] or "")
                yield task.position, Standing("waiting", (queued,))
        for trunk, comparison in self._comparisons:
            overruled = comparison.verdicts_on_ticked.items() if self.reopened else ()
            on_old_ticks = [pair for pair in overruled if pair[0].position in self.reopened]
            for task, verdict in (*comparison.verdicts.items(), *on_old_ticks):
                if verdict.what not in ("finished", "failed") or self.record.entry(task).kind != "reopened":
                    self.behind = True
                    obstacle = Obstacle(f"trunk {verdict.what}", verdict.need, detail=trunk.name)
                    state: State = "failed" if verdict.what == "failed" else "waiting"
                    yield task.position, Standing(state, (obstacle,))

    def _standing(self, task: Task, outcome: Event) -> Standing:
        record, branch = self.record, outcome["branch"]
        place = self.place_of(outcome)
        if outcome["kind"] == "failed":
            return Standing("failed", (Obstacle("failed", worktree=place),))
        kind = "unmerged"
        if any(task.id in entry["tasks"] for entry in self.look.missing()):
            kind = "erased"
        elif record.is_here(outcome) and branch == record.head.branch:
            kind = "put away"
        elif self._repository and record.is_in_this_clone(outcome):
            is_there = (
                branch_tip(self._repository, branch)
                if branch
                else not record.folder.was_removed(outcome["checkout"])
            )
            kind = "unmerged" if is_there else "branch gone"
        return Standing("waiting", (Obstacle(kind, worktree=place, branch=branch),))

    def place_of(self, event: Event) -> str | None:
        """The folder of an event's checkout; its name alone if it cannot be seen. None for this one."""
        if self.record.is_here(event):
            return None
        if not self.record.is_in_this_clone(event):
            return (
                f"another clone's worktree {event['where']}"
                if event["checkout"]
                else f"the clone {event['where']}"
            )
        return self._roots.get(event["checkout"], event["where"])

    @cached_property
    def _roots(self) -> dict[str, str]:
        return {each.checkout.name: str(each.checkout.root) for each in self._copies}

    def other_notes(self, task: Task) -> Iterator[list[str]]:
        """The lines under a task in each other copy."""
        distinct = {id(each.plan): each.plan for each in self._copies if each.plan is not self.plan}
        for plan in distinct.values():
            if plan and (twin := self.record.find(self.record.origin(task), plan)):
                yield notes_of(plan, twin)

    @property
    def sources(self) -> object:
        """Equal for as long as nothing that this rests on has changed."""
        return self.plan, self.held, self.lapsed, [each.plan for each in self._copies]


def _all_ids(plan: Plan) -> set[str]:
    return set(plan.ids)


def _open_ids(plan: Plan) -> set[str]:
    sections = (each for each in plan.sections if each.done < each.total)
    pairs = (zip(plan.ids[each.first : each.stop], each.chapter.items, strict=True) for each in sections)
    return {id for section in pairs for id, item in section if item.mark and item.mark not in DONE_MARKS}


def _settled_tasks(plan: Plan) -> list[Task]:
    return plan.entries.where(lambda item: item.mark in DONE_MARKS or item.markers.status == "failed")
