"""The queue as commits: each candidate with its tick, on top of the one before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from powerplan.landing.grafting import Twins, graft, lines_of
from powerplan.landing.queue import Candidate
from powerplan.landing.trunk_branch import Footing, TrunkBranch
from powerplan.plan.model import Plan
from powerplan.plan.parse import parse
from powerplan.runner.following import Moment
from powerplan.runner.policy.stages import next_in_line


class Layer(NamedTuple):
    commit: str
    tree: str
    plan: bytes
    candidate: Candidate | None = None
    """None for the trunk."""


class Collision(NamedTuple):
    candidate: Candidate
    files: list[str]


class Stack:
    def __init__(self, trunk: TrunkBranch) -> None:
        self._trunk = trunk
        self._commits = trunk.commits
        self._made: dict[tuple[object, ...], Layer | Collision] = {}
        self._landed: dict[str, str] = {}
        """The last landing's second parent, by its merge commit. What stood on one stands on both."""
        self.footing = Footing("", "")
        self.layers: list[Layer] = []
        """The trunk comes first."""

    @property
    def candidates(self) -> list[Candidate]:
        return [layer.candidate for layer in self.layers if layer.candidate]

    @property
    def base(self) -> Layer:
        return self.layers[0]

    def find_footing(self) -> None:
        footing = self._trunk.footing()
        if footing != self.footing:
            commit = self._trunk.joined(footing)
            self.footing = footing
            self.layers = [Layer(commit, self._commits.tree_of(commit), self._commits.plan_in(commit) or b"")]

    def build(self, queued: Sequence[Candidate], moment: Moment) -> Collision | None:
        """Up to the first conflict. Those whose needs are neither over nor in the queue stay out."""
        self.layers = self.layers[:1]
        # The person may have added a need since it began, or taken a landing back.
        waiting = [
            replace(each, needs=list(dict.fromkeys(each.needs + moment.waited_for(moment.tasks(each.keys)))))
            for each in queued
        ]
        met = {key for each in waiting for key in each.needs if moment.is_over(key)}
        while candidate := next_in_line(waiting, met):
            layer = self._on_top(self.layers[-1], candidate, moment)
            if isinstance(layer, Collision):
                return layer
            self.layers.append(layer)
            waiting.remove(candidate)
            met.update(candidate.keys)
        return None

    def only(self, wanted: Sequence[Candidate], moment: Moment) -> list[Layer]:
        """The trunk with these of the queue; or with all up to the last of them, if they need more."""
        layers = [self.base]
        for candidate in wanted:
            layer = self._on_top(layers[-1], candidate, moment)
            if isinstance(layer, Collision):
                return self.layers[: self.candidates.index(wanted[-1]) + 2]
            layers.append(layer)
        return layers

    def at_odds_with(self, candidate: Candidate) -> list[Candidate]:
        """The first in the queue that it conflicts with. They may share no file, as when a folder moves."""
        for layer in self.layers[1:]:
            if self._commits.combine(layer.commit, candidate.start, candidate.work).conflicts:
                return [layer.candidate] if layer.candidate else []
        return []

    def note_landing(self, merge: str, length: int) -> None:
        names = {each.name for each in self.candidates[length:]}
        self._landed = {merge: self.layers[length].commit}
        self._made = {key: layer for key, layer in self._made.items() if key[1] in names}

    def with_rewrites(self, length: int, tree: str) -> str:
        """The prefix again, with each file that the check rewrote in the last commit that had changed it."""
        layers, commits = self.layers[1 : length + 1], self._commits
        rewritten = commits.changed(layers[-1].commit, tree)
        last_change = {path: n for n, each in enumerate(self.candidates[:length]) for path in each.files}
        head = self.base.commit
        for n, (layer, candidate) in enumerate(zip(layers, self.candidates, strict=False)):
            paths = [path for path in rewritten if last_change.get(path, length - 1) <= n]
            head = commits.commit(commits.with_files(layer.commit, tree, paths), [head], candidate.message)
        return head

    def plan_before(self, length: int, moment: Moment) -> bytes:
        """The trunk's plan with the person's edits of this prefix's tasks, which land with them."""
        tasks = [task for each in self.candidates[:length] for task in moment.tasks(each.keys)]
        return graft(parse(self.base.plan, moment.saved), moment.saved, tasks).data

    def _on_top(self, below: Layer, candidate: Candidate, moment: Moment) -> Layer | Collision:
        lines = tuple(lines_of(moment.saved, task) for task in moment.tasks(candidate.keys))
        parents = (self._landed.get(below.commit, below.commit), below.commit)
        keys = [(parent, candidate.name, candidate.since, lines) for parent in parents]
        made = next((self._made[key] for key in keys if key in self._made), None)
        if made is None:
            made = self._made[keys[-1]] = self._make(below, candidate, moment)
        return made._replace(candidate=candidate)

    def _make(self, below: Layer, candidate: Candidate, moment: Moment) -> Layer | Collision:
        plan = _ticked(parse(below.plan, moment.saved), candidate, moment).data
        onto = self._landed.get(below.commit, below.commit)  # With the same tree, there may be no merge.
        tree, conflicts = self._commits.combine(onto, candidate.start, candidate.work, plan)
        if conflicts:
            return Collision(candidate, conflicts)
        return Layer(self._commits.commit(tree, [below.commit], candidate.message), tree, plan, candidate)


def _ticked(base: Plan, candidate: Candidate, moment: Moment) -> Plan:
    """With its tasks as the person has saved them, with what its agent has added, and with its ticks."""
    source, own = moment.saved, moment.tasks(candidate.keys)
    added = []
    if candidate.plan_edit:
        source = parse(candidate.edited(moment.saved.data), moment.saved)
        twins = Twins(moment.saved, source)
        own, added = list(filter(None, map(twins.newer, own))), twins.changes.added
    grafted = graft(base, source, [*own, *added])
    in_grafted = filter(None, map(Twins(source, grafted).newer, own))
    return moment.keys.ticked(grafted, [moment.keys.key(task) for task in in_grafted], candidate.agent)
