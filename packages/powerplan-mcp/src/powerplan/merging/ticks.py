"""Giving all three versions the ticks that the sides do not disagree about.

Ticks are most of what two branches differ in. Once they share them, the versions are mostly the same bytes,
which are parsed once and not merged at all.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from powerplan.identity.tree import Node, Tree

_TICKED = re.compile(rb"([ \t]*(?:[-*+]|[0-9]+[.)]) \[)[xX](\] .*\n)")
_SIGNATURE = re.compile(rb" \[agent: [\w.-]+\](?=\r?\n)")


class SharedTicks:
    def __init__(self, versions: Sequence[bytes]) -> None:
        self._versions = [data.splitlines(keepends=True) for data in versions]
        self._ticks = _agreed_ticks(*map(Counter, self._versions))
        self._has_dropped = False

    def versions(self) -> list[bytes]:
        return [b"".join(self._ticked(lines)) for lines in self._versions]

    def drop_unsound(self, trees: Sequence[Tree]) -> bool:
        """Stop sharing those that are not one task in one place in the trees, which equal bytes only suggest.

        Gives whether there were any. The second time, none is left, so that the rounds are few.
        """
        places = zip(self._ticks.items(), *map(self._places, trees, self._versions), strict=True)
        sound = dict(tick for tick, base, ours, theirs in places if base and base == ours == theirs)
        if len(sound) == len(self._ticks):
            return False
        self._ticks = {} if self._has_dropped else sound
        self._has_dropped = True
        return True

    def _ticked(self, lines: list[bytes]) -> list[bytes]:
        return list(map(self._ticks.get, lines, lines))

    def _places(self, tree: Tree, lines: list[bytes]) -> list[list[Node]]:
        if not self._ticks:
            return []
        lines = self._ticked(lines)
        starts = dict(zip(lines, accumulate(map(len, lines), initial=0), strict=False))
        sizes = (len(f"{node.lead}{node.line}{node.ending}".encode()) for node in tree.nodes)
        ends = list(accumulate(sizes, initial=len(tree.plan.framing.bom)))[1:]
        return [_place(tree.nodes[bisect_right(ends, starts[line])]) for line in self._ticks.values()]


def _agreed_ticks(base: Counter[bytes], ours: Counter[bytes], theirs: Counter[bytes]) -> dict[bytes, bytes]:
    """From an open line that stands once in the base to what one side, or both alike, made of it."""
    ticks = {}
    for line in (ours.keys() | theirs.keys()) - base.keys():
        if ticked := _TICKED.fullmatch(line):
            unticked = ticked[1] + b" " + ticked[2]
            was = unticked if unticked in base else _SIGNATURE.sub(b"", unticked)
            if base[was] == ours[was] + ours[line] == theirs[was] + theirs[line] == 1:
                ticks[was] = line
    return ticks


def _place(node: Node) -> list[Node]:
    """The keys of a task or a folded stretch, and of all that holds it. Empty for any other line."""
    keys = []
    if node.kind == "task" or node.folded_tasks:
        while node.kind != "edge":
            keys.append(node.key)
            node = node.parent
    return keys
