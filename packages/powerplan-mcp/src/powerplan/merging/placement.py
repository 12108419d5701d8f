"""Deciding whether each line of three matched trees stays, and under which section or task."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from powerplan.identity.tree import LineTree, Node
from powerplan.merging.archives import archived_sections, can_come_back, names_in
from powerplan.merging.fields import substance
from powerplan.merging.ordering import Side
from powerplan.plan.order import written
from powerplan.plan.order.outline import label_key


class Versions(NamedTuple):
    base: Node | None
    ours: Node | None
    theirs: Node | None

    @property
    def is_on_both_sides(self) -> bool:
        return bool(self.ours and self.theirs)

    @property
    def is_removed(self) -> bool:
        """Whether either side has removed it."""
        return self.base is not None and not self.is_on_both_sides


class NodePlacement:
    def __init__(self, base: LineTree, ours: LineTree, theirs: LineTree) -> None:
        self.root = base.root
        found = [{node.key: node for node in tree.nodes} for tree in (base, ours, theirs)]
        self.versions = {
            key: Versions(found[0].get(key), found[1].get(key), found[2].get(key))
            for key in found[1] | found[2]
        }
        self.archived: set[str] = set()
        """The keys of the ids and labels that a side has archived. They still satisfy needs."""
        self._returning: set[Node] = set()
        """What stays in the plan if the side that still has it has changed it."""
        for side, other in ((ours, theirs), (theirs, ours)):
            if sections := archived_sections(found[0], side, other):
                self.archived |= names_in(sections)
                self._returning |= can_come_back(sections)
        self._changed = self._changes(base, ours), self._changes(base, theirs)
        self.holders: dict[Node, dict[Node, Side | None]] = {}
        """For each key, the keys that hold it in the result, each with its side if that is in conflict."""
        for key in self.versions:
            self.holders[key] = self._holders_of(key)

    def are_met_by(self, rendered: Container[Node]) -> bool:
        """Whether all that must stay was rendered. Tasks that each side moved into the other are not."""
        return all(key in rendered for key, holders in self.holders.items() if holders and key.kind == "task")

    def is_archived(self, edge: written.Edge) -> bool:
        return bool(self.archived) and edge.kind == "needs" and label_key(edge.target) in self.archived

    def _changes(self, base: LineTree, side: LineTree) -> set[Node]:
        """The keys in which this side has work that a removal by the other would discard."""
        tasks = (self.versions[node.key] for node in side.of_kind("task"))
        needed = self._newly_needed(base, side) if any(each.is_removed for each in tasks) else set()
        changed = set()
        for node in reversed(side.nodes):
            was, ours, theirs = self.versions[node.key]
            if ours and theirs:
                is_work = was is None or was.parent is not node.parent.key
            else:
                is_work = node.key in changed or was is None or _is_changed(was, node)
                is_work |= node.kind == "task" and node.task.id in needed
            if is_work:
                changed |= {node.key, node.parent.key}
        return changed

    def _newly_needed(self, base: LineTree, side: LineTree) -> set[str]:
        known = {each.target for each in base.plan.derived(written.references)}
        edges = side.plan.derived(written.references)
        return {each.target for each in edges if not self.is_archived(each)} - known

    def _holders_of(self, key: Node) -> dict[Node, Side | None]:
        """Where it goes: nowhere if it was removed, and to two places if the sides moved it apart."""
        was, ours, theirs = self.versions[key]
        if ours and theirs:
            original = was or next((each for each in (ours, theirs) if each.is_original), None)
            old, here, there = original.parent.key if original else None, ours.parent.key, theirs.parent.key
            mover = theirs if here is old else ours
            if here is there or (old in (here, there) and not self._is_in_removed(mover)):
                return {there if here is old else here: None}
            return {here: "ours", there: "theirs"}
        node = ours or theirs
        assert node
        if was is None:
            return {node.parent.key: None}
        if key in self._changed[0 if ours else 1] or self._goes_with_holder(node):
            return {node.parent.key: None if key in self._returning else "ours" if ours else "theirs"}
        return {}

    def _is_in_removed(self, node: Node) -> bool:
        """Whether the other side has removed what now holds it."""
        holder = node.parent
        while not (versions := self.versions[holder.key]).is_on_both_sides:
            if versions.base:
                return True
            holder = holder.parent
        return False

    def _goes_with_holder(self, node: Node) -> bool:
        """What one side removed and the other changed is shown whole."""
        holder = node.parent.key
        return not self.versions[holder].is_on_both_sides and bool(self.holders[holder])


def _is_changed(was: Node, node: Node) -> bool:
    return was.parent is not node.parent.key or substance(was) != substance(node)
