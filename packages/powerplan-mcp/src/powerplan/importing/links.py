"""Fitting a tracker's links to a plan's rules, so that the same tasks are ready.

A link that a plan cannot hold stays as a fact under its task, and is reported.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from powerplan.importing.model import Export, SourceIssue, by_parent
from powerplan.markdown.incremental import MAX_MARKUP
from powerplan.plan.order.graph import Graph, Link

MOST_LEVELS = 20

_MOST_MARKUP = MAX_MARKUP * 2 // 3
"""Under one outermost task. The rest is room for its neighbours, and for notes to come."""
_SIGN_OR_LINE = re.compile(r"[!#-&*+<->@\\^-`|~\n-]")


class LinkFitting:
    def __init__(self, export: Export, earlier: Mapping[str, SourceIssue]) -> None:
        """`earlier` has the tasks of the plan that links may name, although the export lacks them."""
        self._export = export
        self._issues = export.issues
        self._by_id = {**earlier, **{issue.id: issue for issue in export.issues}}
        self._passed_on: dict[SourceIssue, set[str]] = {}

    def fit(self) -> None:
        for issue in self._issues:
            self._fit_needs(issue)
        self._break_cycles_of_needs()
        for issue in self._issues:
            if issue.parent and issue.parent not in self._by_id:
                self._unnest(issue, "is not in the source")
        for issue in self._issues:
            if len(self._ancestors(issue)) > MOST_LEVELS:
                self._unnest(issue, f"is nested in itself, or over {MOST_LEVELS} deep")
        self._unnest_what_would_be_held()
        self._break_cycles_of_nesting()
        self._pass_holds_on()
        self._hold_bare_epics()
        self._flatten_what_is_too_long()

    def _ancestors(self, issue: SourceIssue) -> list[SourceIssue]:
        """Its parent and those above, up to one more than may be."""
        ancestors: list[SourceIssue] = []
        while len(ancestors) <= MOST_LEVELS and (parent := self._by_id.get(issue.parent or "")):
            ancestors.append(issue := parent)
        return ancestors

    def _outermost_first(self) -> list[SourceIssue]:
        return sorted(self._issues, key=lambda issue: len(self._ancestors(issue)))

    def _fit_needs(self, issue: SourceIssue) -> None:
        kept = []
        for name in dict.fromkeys(issue.needs):
            need = self._by_id.get(name)
            if need is None:
                self._loosen(issue, name, "is not in the source", holds=self._export.waits_for_missing)
            elif need.state == "dropped" and not issue.is_closed:
                self._loosen(issue, name, "was dropped", holds=self._export.waits_for_dropped)
            elif issue.state == "done" and need.state != "done":
                self._loosen(issue, name, "is not done, although this one is", holds=False)
            elif need is issue:
                self._loosen(issue, name, "is in a cycle with it", holds=True)
            else:
                kept.append(name)
        issue.needs = kept

    def _loosen(self, issue: SourceIssue, need: str, why: str, *, holds: bool) -> None:
        self._export.leave_out(f"a need on a task that {why}", issue.id)
        if holds and not issue.is_closed:
            issue.hold(f"it waits for {need}, which {why}")
        else:
            issue.note("once waited for", need)

    def _is_blocked(self, issue: SourceIssue) -> bool:
        return not issue.is_closed and any(self._by_id[need].state != "done" for need in issue.needs)

    def _unnest_what_would_be_held(self) -> None:
        """An open parent needs such a child instead, unless the child waits for it."""
        awaited = []
        for issue in self._outermost_first():
            if not issue.is_closed and any(self._would_hold(each, issue) for each in self._ancestors(issue)):
                awaited.append((self._by_id[issue.parent or ""], issue))
                self._unnest(issue, "would hold it back")
        awaited = [(parent, child) for parent, child in awaited if not parent.is_closed]
        for parent, child in awaited:
            parent.needs = [*(need for need in parent.needs if need != child.id), child.id]
        knot_of = {issue: nth for nth, knot in enumerate(self._knots_of_needs()) for issue in knot}
        for parent, child in awaited:
            if knot_of.get(parent, -1) == knot_of.get(child):
                parent.needs.remove(child.id)

    def _would_hold(self, ancestor: SourceIssue, issue: SourceIssue) -> bool:
        """Whether nesting would keep it from agents, although the source does not."""
        if ancestor.state == "dropped" or (ancestor.is_for_person and not issue.is_for_person):
            return True
        if self._export.inherits:
            return False
        if ancestor.state == "deferred" and issue.state != "deferred":
            return True
        if ancestor not in self._passed_on:
            self._passed_on[ancestor] = {need.id for need in self._outside_needs(ancestor)}
        return not self._passed_on[ancestor].issubset(issue.needs)

    def _outside_needs(self, issue: SourceIssue) -> Iterator[SourceIssue]:
        """The open needs that its subtasks inherit: all but those nested in it."""
        needs = (self._by_id[need] for need in issue.needs if issue.state != "done")
        return (each for each in needs if each.state != "done" and issue not in self._ancestors(each))

    def _unnest(self, issue: SourceIssue, why: str) -> None:
        held = (each for each in self._ancestors(issue) if each.state == "deferred" or self._is_blocked(each))
        if self._export.inherits and not issue.is_closed and (cause := next(held, None)):
            issue.hold(f"it waits with {cause.id}")
        self._set_beside(issue, why)

    def _set_beside(self, issue: SourceIssue, why: str) -> None:
        self._export.leave_out(f"nesting under a parent that {why}", issue.id)
        issue.note("part of", issue.parent or "")
        issue.parent = None

    def _knots_of_needs(self) -> list[list[SourceIssue]]:
        issues = [issue for issue in self._issues if issue.state != "done"]
        nodes = {issue.id: node for node, issue in enumerate(issues)}
        knots = _knots([[nodes[need] for need in issue.needs if need in nodes] for issue in issues])
        return [[issues[node] for node in sorted(knot)] for knot in knots]

    def _break_cycles_of_needs(self) -> None:
        for knot in self._knots_of_needs():
            inside = {issue.id for issue in knot}
            for issue in knot:
                for need in filter(inside.__contains__, issue.needs):
                    self._loosen(issue, need, "is in a cycle with it", holds=True)
                issue.needs = [need for need in issue.needs if need not in inside]

    def _break_cycles_of_nesting(self) -> None:
        """A subtask starts after what its parent needs, and its parent ends after it."""
        issues = self._issues
        starts = {issue.id: 2 * nth for nth, issue in enumerate(issues)}
        while True:
            waits: list[list[int]] = [[node - 1] if node % 2 else [] for node in range(2 * len(issues))]
            for issue in issues:
                start = starts[issue.id]
                waits[start] += [
                    starts[each.id] + 1 for each in self._outside_needs(issue) if each.id in starts
                ]
                if issue.parent in starts:
                    waits[start].append(starts[issue.parent])
                    waits[starts[issue.parent] + 1].append(start + 1)
            knot_of = {node: nth for nth, knot in enumerate(_knots(waits)) for node in knot}
            if not knot_of:
                return
            for issue in issues:
                if issue.parent in starts:
                    own, parent = starts[issue.id], starts[issue.parent]
                    if any(knot_of.get(own + end, -1) == knot_of.get(parent + end) for end in (0, 1)):
                        self._unnest(issue, "would be in a cycle with it")

    def _pass_holds_on(self) -> None:
        """A deferred subtask has no heading to hold back what is nested in it."""
        for issue in self._issues:
            if issue.state == "open" and any(each.state == "deferred" for each in self._ancestors(issue)):
                issue.state = "deferred"

    def _flatten_what_is_too_long(self) -> None:
        """A plan limits the text of one list item. The children go beside it, and it needs them instead."""
        for issue in (each for each in self._issues if _markup_in(each) > _MOST_MARKUP):
            self._export.leave_out(f"text with over {_MOST_MARKUP:,} lines and signs of markup", issue.id)
            issue.texts, issue.criteria = [], []
            issue.hold("its text is too long for a plan")
        children = by_parent(self._issues)
        sizes: dict[SourceIssue, int] = {}
        for issue in reversed(self._outermost_first()):
            sizes[issue] = _markup_in(issue) + sum(sizes[each] for each in children.get(issue.id, ()))
        for issue in self._outermost_first():
            if sizes[issue] <= _MOST_MARKUP:
                continue
            inherited = [need.id for need in self._outside_needs(issue)]
            for child in children.get(issue.id, ()):
                self._set_beside(child, "has too much text under it")
                if not child.is_closed:
                    child.needs = list(dict.fromkeys(child.needs + inherited))
            if not issue.is_closed:
                awaited = [child.id for child in children.get(issue.id, ()) if not child.is_closed]
                issue.needs = list(dict.fromkeys(issue.needs + awaited))

    def _hold_bare_epics(self) -> None:
        """With no open subtask to wait for, an epic would be handed out as if it were one task."""
        busy = {issue.parent for issue in self._issues if not issue.is_closed}
        for issue in self._issues:
            if issue.is_epic and issue.state == "open" and issue.id not in busy:
                issue.state = "started"


def _markup_in(issue: SourceIssue) -> int:
    """Roughly how many lines and signs an issue will have. Each part takes some bullets and fences."""
    parts = [issue.title, *issue.needs, *(each.text for each in issue.criteria)]
    parts += [text for _, text in (*issue.facts, *issue.texts)]
    return 3 * len(parts) + 10 * len(issue.texts) + len(_SIGN_OR_LINE.findall("".join(parts)))


def _knots(waits: Sequence[list[int]]) -> list[list[int]]:
    graph = Graph(len(waits))
    for node, targets in enumerate(waits):
        graph.links[node] = [Link(target, "marker") for target in targets]
    return graph.knots(range(len(waits)))
