"""What a run leaves alone or takes one at a time, because nobody watches it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import Literal, NamedTuple

from planwork_core.wording import listed
from powerplan.plan.order.boxes import Box
from powerplan.plan.order.directives import ANY_ORDER, comment_for, is_any_order
from powerplan.plan.order.mentions import Mentioned
from powerplan.plan.order.outline import IMPORTED, Part
from powerplan.plan.order.unattended import Sign
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope

_MOST_SOURCES = 3
_FOR_AGENTS = "Mark a task [for: agent] to have it done."
_ANY_ORDER = f"Pass --any-order, put {comment_for(ANY_ORDER)} in the plan, or give tasks [needs:] or [P]."


class Guess(NamedTuple):
    kind: Literal["person", "backlog", "order"]
    task_ids: list[str]
    text: str
    """What was guessed about those tasks, and from which lines."""
    remedy: str
    """What overrules it."""


class Caution:
    def __init__(self, readiness: Readiness, *, any_order: bool) -> None:
        """`readiness` is an unattended one, which already offers nothing that is left alone."""
        if not readiness.order.is_unattended:
            raise ValueError("Caution needs a Readiness that was made with unattended=True.")
        self._readiness = readiness
        self._plan, self._order = readiness.plan, readiness.order
        self._any_order = any_order or is_any_order(self._plan)
        self._mentioned = Mentioned(self._plan, self._order.outline, self._order.boxes)

    def silent_ids(self, scope: Scope | None = None) -> list[str]:
        """The open tasks of the lists that say nothing of order, as claims would take them."""
        return [self._plan.ids[box.position] for box in self._silent(scope or self._readiness.scope("all"))]

    def guesses(self, scope: Scope) -> list[Guess]:
        alike: dict[Sign, list[Box]] = {}
        for box in self._order.open_boxes:
            is_asked_for = scope.offers(box) and not box.is_for_person
            if box.sign and box.role in ("work", "parked") and scope.holds(box) and not is_asked_for:
                alike.setdefault(box.sign._replace(words=""), []).append(box)
        guesses = [self._about(sign, boxes) for sign, boxes in alike.items()]
        silent = self._silent(scope)
        if sum(not box.is_for_person for box in silent) > 1:
            firsts = {box.part: box for box in sorted(silent, key=lambda box: -box.position)}
            lines = listed(
                [f"line {self._order.line(box.position)}" for box in reversed(firsts.values())], _MOST_SOURCES
            )
            text = f"taken one at a time, since nothing says what may go together in the list at {lines}"
            guesses.append(Guess("order", [self._plan.ids[box.position] for box in silent], text, _ANY_ORDER))
        return guesses

    def _about(self, sign: Sign, boxes: list[Box]) -> Guess:
        sources = listed(list(dict.fromkeys(map(self._source, boxes))), _MOST_SOURCES)
        left = "left to a person" if sign.kind == "person" else "left in the backlog"
        ids = [self._plan.ids[box.position] for box in boxes]
        return Guess(sign.kind, ids, f"{left} as {sign.meaning}, from {sources}", _FOR_AGENTS)

    def _source(self, box: Box) -> str:
        """The words that were read, on the task itself, on one that holds it, or on a heading."""
        assert box.sign
        holders = [box, *self._order.boxes.holders(box.position)]
        headings = [part.line for part in box.part.upward() if part.sign is box.sign]
        outermost = [each for each in holders if each.sign is box.sign][-1]
        return (
            f'"{box.sign.words}" (line {headings[-1] if headings else self._order.line(outermost.position)})'
        )

    def _silent(self, scope: Scope) -> list[Box]:
        if self._any_order:
            return []
        silent: dict[int, Box] = {}
        for part, outermost in self._order.boxes.outermost.items():
            boxes = [box for box in _unnumbered(outermost) if scope.offers(box)]
            # A list that is all a person's, such as success metrics, is no step among the others.
            if not all(box.is_for_person for box in boxes) and not self._speaks_of_order(part):
                silent |= {box.position: box for box in boxes}
        return [silent[node] for node in self._as_claimed(silent) if node in silent] if silent else []

    def _speaks_of_order(self, part: Part) -> bool:
        """Whether the list says anything of order. A tracker's always does, even with no needs."""
        if part.bundle or any(each.heading.title.startswith(IMPORTED) for each in part.upward()):
            return True
        order = self._order
        return any(
            box.item.markers.needs
            or box.cues.parallel
            or any(self._mentioned.all(mention, part) for mention in box.cues.mentions)
            or any(link.source in ("words", "waves") and link.line != part.line for link in links)
            for box in (order.boxes.at[position] for position in range(part.first, part.stop))
            for links in [order.graph.links.get(box.position, ())]
        )

    def _as_claimed(self, silent: dict[int, Box]) -> Iterator[int]:
        """All nodes, as one agent would get through them. What it cannot do comes as late as can be."""
        order, current = self._order, self._readiness.scope(None)

        def turn(node: int) -> tuple[tuple[object, ...], int]:
            box = order.boxes.at.get(node)
            if node not in silent and not (box and box.role == "work" and not box.is_for_person):
                is_stuck = box.role != "container" if box else order.graph.gates[node].kind == "unknown"
                return (2 if is_stuck else 0,), node
            assert box
            iteration = -1 if current.holds(box) else box.part.section.first
            return (1, box.optional, iteration, order.ranking.key(node)), node

        links = order.graph.links
        missing = {node: sum(link.target in links for link in own) for node, own in links.items()}
        free = [turn(node) for node, count in missing.items() if not count]
        heapify(free)
        while free:
            _, node = heappop(free)
            yield node
            for waiter in order.waiters.get(node, ()):
                missing[waiter] -= 1
                if not missing[waiter]:
                    heappush(free, turn(waiter))


def _unnumbered(siblings: Sequence[Box]) -> Iterator[Box]:
    """At any depth, the boxes of the lists that no one numbering puts in order."""
    families = {box.cues.family for box in siblings}
    for box in siblings:
        if None in families or len(families) > 1:
            yield box
        yield from _unnumbered(box.children)
