"""The plan that a run follows: the person's, as last saved."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

from planwork_core.files import LockTimeout
from powerplan.errors import NotFound, PlanNotFound, Stale, UnreadablePlan, UnsafeEdit
from powerplan.landing.trunk_branch import TrunkBranch, checkout_of
from powerplan.plan.model import Plan, Task
from powerplan.plan.parse import parse
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import stamp_of
from powerplan.team.candidates import TaskKeys
from powerplan.team.readiness import Readiness
from powerplan.workspaces.workspace import Workspace

_BUSY = (PlanNotFound, Stale, UnreadablePlan, UnsafeEdit, LockTimeout)
"""What a plan raises while an editor or git is at it."""


class Moment:
    """Where the tasks stand, with the ticks that the trunk has and the person's copy lacks."""

    def __init__(self, readiness: Readiness, on_trunk: Callable[[], Plan], version: str | None) -> None:
        self.saved = readiness.plan
        self.keys = TaskKeys(readiness.record)
        self._readiness = readiness
        self._on_trunk = on_trunk
        self._version = version

    @cached_property
    def readiness(self) -> Readiness:
        return self.after([])

    def after(self, keys: Iterable[str]) -> Readiness:
        """As it will be once these tasks have landed too. Every task keeps its position."""
        done = [*self._landed, *self.tasks(list(keys))]
        return self._readiness.assuming(done) if done else self._readiness

    @cached_property
    def _landed(self) -> list[Task]:
        held = self._readiness.survey.held
        finished = [self.saved.entries[at] for at, each in held.items() if each.is_finished_elsewhere]
        trunk = self._on_trunk() if finished else None
        twins = {task: self.keys.find(self.keys.key(task), trunk) for task in finished}
        return [task for task, twin in twins.items() if twin and twin.done]

    def tasks(self, keys: list[str]) -> list[Task]:
        """Those that the saved plan still has."""
        return [task for key in keys if (task := self.keys.find(key))]

    def waited_for(self, tasks: list[Task]) -> list[str]:
        """The keys of the open tasks that these wait for, however far back."""
        order = self.readiness.order
        walk = [task.position for task in tasks]
        seen = set(walk)
        for node in walk:
            new = {link.target for link in order.graph.links.get(node, ()) if order.holds_up(link.target)}
            walk += sorted(new - seen)
            seen |= new
        boxes = filter(None, map(order.boxes.at.get, walk[len(tasks) :]))
        return [self.keys.key(self.saved.entries[box.position]) for box in boxes if box.role == "work"]

    def is_done(self, task: Task) -> bool:
        is_ticked = self.readiness.plan.entries[task.position].done
        return is_ticked and (not task.done or task.position not in self._readiness.survey.reopened)

    def is_put_off(self, task: Task) -> bool:
        """It lies in the backlog, or under a heading that is set aside and that the run does not name."""
        readiness = self._readiness
        box = readiness.order.box(task)
        if box is None or box.role not in ("backlog", "parked"):
            return task.mark is None
        return not readiness.scope(self._version or "all").offers(box)

    def is_over(self, key: str) -> bool:
        """Whether nothing is to be waited for: it is done, dropped, put off or gone."""
        task = self.keys.find(key)
        return task is None or task.item.dropped or self.is_done(task) or self.is_put_off(task)


class FollowedPlan:
    def __init__(self, trunk: TrunkBranch, branch: str, version: str | None) -> None:
        """`branch` is the one on which the person edits it."""
        self._trunk = trunk
        self._project = trunk.project
        self._branch = branch
        self._version = version
        self._mirror: Workspace | None = None
        self._mirrored = ""
        self.file = self._project.file.as_agent(None)
        self.is_mirror = False
        """While that branch is checked out nowhere, or its plan cannot be read, the trunk's commit serves."""

    @property
    def is_writable(self) -> bool:
        """With a branch of its own, a run leaves the person's checkout alone."""
        return self._branch == self._trunk.name and not self.is_mirror

    def stamps(self) -> tuple[object, ...]:
        """They change with the plan, the record and the trunk."""
        checkout, folder = checkout_of(self._project, self._branch), self._project.folder
        return checkout and stamp_of(folder.copy_in(checkout)), folder.stamp("record.jsonl"), self._trunk.tip

    def look(self, base: str) -> Moment:
        self._choose_copy()
        try:
            return self.moment(Readiness.of(self.file, unattended=True), base)
        except _BUSY:
            self._use_mirror()
            return self.moment(Readiness.of(self.file, unattended=True), base)

    def moment(self, readiness: Readiness, base: str) -> Moment:
        return Moment(
            readiness, lambda: parse(self._trunk.commits.plan_in(base) or b"", readiness.plan), self._version
        )

    def tell(self, agent: str | None, change: Callable[[PlanFile], None]) -> None:
        """Change the record through whichever copy can be read."""
        try:
            change(self.file.as_agent(agent))
        except _BUSY:
            self._use_mirror()
            change(self.file.as_agent(agent))

    def close(self) -> None:
        if self._mirror:
            self._mirror.remove()

    def _choose_copy(self) -> None:
        if checkout := checkout_of(self._project, self._branch):
            file = PlanFile(self._project.folder.copy_in(checkout), None, self.file.session)
            with suppress(*_BUSY):
                if not any(file.read().conflict_lines()):
                    self.file, self.is_mirror = file, False
                    return
        self._use_mirror()

    def _use_mirror(self) -> None:
        self._mirror = self._mirror or Workspace(self._project, self._project.folder.key, is_private=False)
        if self._mirrored != (tip := self._trunk.tip):
            self._mirror.load(tip)
            self._mirrored = tip
        if not self._mirror.plan.exists():
            hint = "No work is lost. If it was moved, run again with its new path as --plan."
            raise NotFound(f"The plan was moved or deleted on {self._trunk.name}.", hint)
        self.file, self.is_mirror = PlanFile(self._mirror.plan, None, self.file.session), True
