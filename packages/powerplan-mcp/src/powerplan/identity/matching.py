"""Finding which lines of two versions are the same task, heading or text. Counterparts get one `key`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import product

from powerplan.identity.names import name_of
from powerplan.identity.similarity import ALIKE, is_alike, likeness, words_of
from powerplan.identity.tree import Kind, LineTree, Node
from powerplan.markdown.ids import is_hashed
from powerplan.plan.order.boxes import PLACEHOLDER

Name = Callable[[Node], Hashable]
"""Nodes with one name may be counterparts. None is no name."""

_DEFERRAL = " (deferred from "
_ALIKE_FROM_AFAR = 0.75
_MOST_COMPARED = 8
"""Of each version, for a shared word. This keeps the search for rewordings linear."""


def match_with_base(base: LineTree, side: LineTree) -> None:
    side.root.key, side.top.key, side.end.key = base.root, base.top, base.end
    _match_sections(_Pairing(base, side, "section"))
    _match_tasks(_Pairing(base, side, "task"))
    _match_text(_Pairing(base, side, "text"))


def match_additions(ours: LineTree, theirs: LineTree) -> None:
    """Pair what both sides added, as after a cherry-pick."""

    def name(node: Node) -> Hashable:
        holder = node.parent.key
        if node.kind == "section":
            heading = node.section.heading
            return (heading.kind, heading.version) if heading.version else (_outer(node), heading.place)
        if node.kind == "task":
            return holder, node.words
        if node.is_goal:
            return holder, None
        # Elsewhere the same line may well be meant twice. `ordering` looks at whole runs of them.
        return (holder, node.words) if holder in shared and not node.is_literal else None

    _part_from_base(ours, theirs)
    added, others = ([node for node in tree.nodes if node.is_own] for tree in (ours, theirs))
    shared = _match_added_tasks(*([node for node in side if node.kind == "task"] for side in (added, others)))
    children: dict[Node, dict[Hashable, list[Node]]] = {}
    siblings = _grouped(reversed(added), lambda node: node.parent.key)
    for node in others:
        holder = node.parent.key
        if holder not in children:
            free = (each for each in siblings.get(holder, ()) if each not in shared)
            children[holder] = _grouped(free, name)
        if node.is_own and (twins := children[holder].get(name(node))):
            node.key = twins.pop()
            shared.add(node.key)


def _part_from_base(ours: LineTree, theirs: LineTree) -> None:
    """A task that stands in a removed one's place is no rewording of it if the other side adds it too."""
    for side, other in ((ours, theirs), (theirs, ours)):
        unsure = {node.task.id: node for node in other.of_kind("task") if node.is_own or node.doubtful}
        for node in side.of_kind("task"):
            twin = unsure.get(node.task.id) if node.doubtful else None
            if twin and twin.key is not node.key and _may_share_an_origin(node, twin):
                node.key, node.doubtful = node, False


def _match_added_tasks(ours: list[Node], theirs: list[Node]) -> set[Node]:
    """By their ids, since after a squash the base has neither. Gives those of ours that have a twin."""
    by_id = {node.task.id: node for node in ours}
    shared = set()
    for node in theirs:
        twin = by_id.get(node.task.id)
        if twin and _may_share_an_origin(node, twin):
            node.key = twin
            shared.add(twin)
            originals = [each for each in (node, twin) if _is_as_it_was_added(each)]
            if len(originals) == 1:
                originals[0].is_original = True
    return shared


def _may_share_an_origin(one: Node, other: Node) -> bool:
    """A label may be given twice. If these are paired and their words differ, that is a conflict."""
    if _written_id(one) or _written_id(other) or name_of(one.task) == name_of(other.task):
        return True
    return is_alike(one.task.item.unlabelled, other.task.item.unlabelled)


class _Pairing:
    """The nodes of one kind that have no counterpart yet."""

    def __init__(self, base: LineTree, side: LineTree, kind: Kind) -> None:
        self.trees = (base, side)
        self.kind = kind
        self.old, self.new = base.of_kind(kind), side.of_kind(kind)

    def by(self, name: Name, *, as_many: bool = False) -> None:
        """Pair namesakes in order; with `as_many`, only where both versions have equally many."""
        self.join(
            pair
            for old, new in self.groups(name)
            if not as_many or len(old) == len(new)
            for pair in zip(old, new, strict=False)
        )

    def groups(self, name: Name) -> Iterator[tuple[list[Node], list[Node]]]:
        if self.old and self.new:
            new = _grouped(self.new, name)
            yield from ((old, new[each]) for each, old in _grouped(self.old, name).items() if each in new)

    def join(self, pairs: Iterable[tuple[Node, Node]], *, doubtful: bool = False) -> None:
        """Pair these nodes. Of pairs that share a node, the first counts."""
        taken = set()
        for old, new in list(pairs):
            if old not in taken and new not in taken:
                taken |= {old, new}
                new.key, new.doubtful = old, doubtful
        self.old = [node for node in self.old if node not in taken]
        self.new = [node for node in self.new if node not in taken]

    def gaps(self, name: Name = lambda node: None) -> Iterator[Name]:
        """`name`, within a stretch between paired nodes: known by the one above, then by the one below."""
        for step in (1, -1):
            if not (self.old and self.new):
                return
            paired = {node.key for node in self.trees[1].nodes if not node.is_own}
            names: dict[Node, Hashable] = {}
            for tree in self.trees:
                anchor = tree.root.key
                for node in tree.nodes[::step]:
                    if node.key in paired:
                        anchor = node.key
                    elif node.kind == self.kind:
                        names[node] = (anchor, name(node))
            yield names.get

    def alike(self, within: Name, least: float) -> list[tuple[Node, Node]]:
        """The pairs of nodes that read alike, the likeliest first."""
        scores: dict[tuple[Node, Node], float] = {}
        for old, new in self.groups(within):
            holders: dict[str, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
            words = {node: words_of(node.words) for node in (*old, *new)}
            for position, nodes in enumerate((old, new)):
                for node in nodes:
                    for word in words[node]:
                        holders[word][position].append(node)
            for was, now in holders.values():
                if max(len(was), len(now)) <= _MOST_COMPARED:
                    for pair in product(was, now):
                        if pair not in scores and _may_be_one(*pair):
                            scores[pair] = likeness(words[pair[0]], words[pair[1]])
        return sorted((pair for pair in scores if scores[pair] > least), key=lambda pair: -scores[pair])

    def reworded(self, *, doubtful: bool) -> None:
        """Pair what an editor has changed in place. `doubtful` marks those that share few words."""
        for gap in self.gaps():
            self.join(self.alike(gap, ALIKE))
        for gap in self.gaps(lambda node: node.parent.key):
            pairs = (pair for old, new in self.groups(gap) for pair in zip(old, new, strict=False))
            self.join((pair for pair in pairs if _may_be_one(*pair)), doubtful=doubtful)


def _match_sections(sections: _Pairing) -> None:
    def first_line(node: Node) -> Hashable:
        return node.children[0].words if node.children else None

    sections.by(lambda node: (_outer(node), node.section.heading.name), as_many=True)
    sections.by(lambda node: (node.section.heading.place, first_line(node)), as_many=True)
    sections.by(lambda node: (_outer(node), node.section.heading.place))
    sections.by(lambda node: node.section.heading.place)
    sections.by(first_line, as_many=True)
    sections.reworded(doubtful=True)


def _match_tasks(tasks: _Pairing) -> None:
    def in_place(node: Node) -> Hashable:
        holder = node.parent
        return holder.words if holder.kind == "task" else holder.key, node.words

    written = {_written_id(node) for node in (*tasks.old, *tasks.new)}
    tasks.by(lambda node: node.task.id if node.task.id in written else None)
    tasks.by(in_place, as_many=True)
    tasks.by(lambda node: (in_place(node), node.line, *(child.line for child in node.children)))
    tasks.by(in_place)
    tasks.by(lambda node: node.words.removeprefix("\\").partition(_DEFERRAL)[0])
    # Inserting a task by hand often renumbers those below, so words say more than labels.
    tasks.by(lambda node: node.task.item.unlabelled, as_many=True)
    tasks.by(lambda node: node.task.id if node.task.id == node.task.item.label else None)
    tasks.reworded(doubtful=True)
    tasks.join(tasks.alike(lambda node: True, _ALIKE_FROM_AFAR), doubtful=True)


def _match_text(text: _Pairing) -> None:
    def in_place(node: Node) -> Hashable:
        return node.parent.key, node.words

    text.by(lambda node: node.parent.key if node.is_goal else None)
    text.join((old[0], new[0]) for old, new in text.groups(in_place) if len(old) == len(new) == 1)
    for gap in text.gaps(in_place):
        text.by(gap)
    text.by(in_place)
    text.reworded(doubtful=False)


def _may_be_one(old: Node, new: Node) -> bool:
    if old.kind == "text":
        return old.parent.key is new.parent.key
    if old.words == PLACEHOLDER:  # What takes its place is a new task.
        return False
    return not (_written_id(old) and _written_id(new))


def _is_as_it_was_added(node: Node) -> bool:
    """Its id is still the hash of its words and its place."""
    return is_hashed(node.task.id) and not node.task.markers.id and _DEFERRAL not in node.words


def _written_id(node: Node) -> str | None:
    return node.task.id if node.kind == "task" and node.task.markers.id == node.task.id else None


def _outer(node: Node) -> str:
    """The place of the heading that a section's own stands under."""
    outer = node.section.outer
    return outer.heading.place if outer else ""


def _grouped(nodes: Iterable[Node], name: Name) -> dict[Hashable, list[Node]]:
    groups: dict[Hashable, list[Node]] = defaultdict(list)
    for node in nodes:
        groups[name(node)].append(node)
    groups.pop(None, None)
    return groups
