"""Putting the result together line by line, each as the two sides would have it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from powerplan.identity.tree import Node
from powerplan.markdown.task_line import remargined
from powerplan.merging.fields import merged_heading, merged_task, pick
from powerplan.merging.ordering import Side, merged_order
from powerplan.merging.placement import NodePlacement


class RenderedNode(NamedTuple):
    """A line of the result, as each side would have it. It is in conflict if they differ."""

    key: Node
    holder: Node
    lead: str
    ours: str
    theirs: str
    base: str


class Rendering:
    def __init__(self, placement: NodePlacement) -> None:
        self._root, self._versions, self._holders = placement.root, placement.versions, placement.holders
        self._disputed: Collection[Node] = ()
        self._pieces: list[RenderedNode] = []

    def pieces(self, disputed: Collection[Node] = ()) -> list[RenderedNode]:
        """The lines of the result. The keys in `disputed` are left as each side has them."""
        self._disputed, self._pieces = disputed, []
        self._add_children(self._root, "", None)
        return self._pieces

    def _add_children(self, holder: Node, margin: str, within: Side | None) -> None:
        base, ours, theirs = (node.children if node else [] for node in self._versions[holder])
        for key, side in merged_order(base, ours, theirs, lambda key: holder in self._holders.get(key, ())):
            sides = {within, side, self._holders[key][holder]} - {None}
            if key in self._disputed and not self._versions[key].is_on_both_sides:
                sides.add("ours" if self._versions[key].ours else "theirs")
            if len(sides) < 2:
                self._add_line(key, holder, margin, sides.pop() if sides else None)

    def _add_line(self, key: Node, holder: Node, margin: str, only: Side | None) -> None:
        was, ours, theirs = self._versions[key]
        model = self._model(key, holder)
        lines = [remargined(line, model.parent.margin, margin) for line in self._lines(key, model)]
        ending = pick(was.ending, ours.ending, theirs.ending) if was and ours and theirs else model.ending
        our_line = "" if only == "theirs" else lines[0] + ending
        their_line = "" if only == "ours" else lines[1] + ending
        self._pieces.append(
            RenderedNode(key, holder, self._lead(key), our_line, their_line, was.line + ending if was else "")
        )
        if (ours and ours.children) or (theirs and theirs.children):
            self._add_children(key, _margin_under(model, margin), only)

    def _model(self, key: Node, holder: Node) -> Node:
        """The version whose indentation and bullet the line takes."""
        was, ours, theirs = self._versions[key]
        here = [node for node in (ours, theirs) if node and node.parent.key is holder]
        return here[-1] if was and was.parent is holder and _dress(here[0]) == _dress(was) else here[0]

    def _lines(self, key: Node, model: Node) -> tuple[str, str]:
        was, ours, theirs = self._versions[key]
        if not (ours and theirs) or ours.line == theirs.line:
            return model.line, model.line
        if key in self._disputed or (was and _is_in_doubt(was, ours, theirs)):
            return _as_modelled(ours, model), _as_modelled(theirs, model)
        if was and was.line in (ours.line, theirs.line):
            line = _as_modelled(theirs if ours.line == was.line else ours, model)
            return line, line
        orders = ((ours, theirs), (theirs, ours))
        if key.kind == "task":
            first, second = (str(merged_task(was, *order, ours, model)) for order in orders)
        elif key.kind == "section":
            first, second = (merged_heading(was, *order) for order in orders)
        elif ours.words == theirs.words:
            first = second = model.line
        else:
            changed = (other if was and one.words == was.words else one for one, other in orders)
            first, second = (_as_modelled(node, model) for node in changed)
        return first, second

    def _lead(self, key: Node) -> str:
        """The blank lines above it, as the versions have them in the most similar spot."""
        above = self._pieces[-1].key if self._pieces else self._root
        was, ours, theirs = next(spot for spot in self._spots(above, key) if spot[1] or spot[2])
        if was and ours and theirs:
            return pick(was.lead, ours.lead, theirs.lead)
        return next(node.lead for node in (ours, theirs) if node)

    def _spots(self, above: Node, key: Node) -> Iterator[Sequence[Node | None]]:
        own = self._versions[key]
        yield [node if node and node.previous.key is above else None for node in own]
        yield [node if node and node.previous.kind == above.kind else None for node in own]
        yield [node.next if node and node.next.kind == key.kind else None for node in self._versions[above]]
        yield own


def _is_in_doubt(was: Node, ours: Node, theirs: Node) -> bool:
    """A tick, an id or a note must not pass to a task that may merely have taken the old one's place."""

    def is_touched(node: Node) -> bool:
        holds_more = any(child.key.parent is not was for child in node.children)
        return node.line != was.line or node.parent.key is not was.parent or holds_more

    return ours.words != theirs.words and (
        (ours.doubtful and is_touched(theirs)) or (theirs.doubtful and is_touched(ours))
    )


def _dress(node: Node) -> object:
    """What stands before a task's box, or all of any other line; and the margin that it stands in."""
    return node.parent.margin, node.line.partition("[")[0] if node.kind == "task" else node.line


def _as_modelled(node: Node, model: Node) -> str:
    return remargined(node.line, node.parent.margin, model.parent.margin)


def _margin_under(model: Node, margin: str) -> str:
    if model.kind != "task":
        return ""
    prefix = remargined(model.task_line.prefix + "-", model.parent.margin, margin)[:-1]
    return model.task_line._replace(prefix=prefix).inner_margin
