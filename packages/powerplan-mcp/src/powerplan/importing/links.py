"""Fitting a tracker's links to a plan's rules, so that the same tasks are ready.

A link that a plan cannot hold stays as a fact under its task, and is reported.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from powerplan.importing.fields import bad
from powerplan.importing.model import Export, Issue
from powerplan.markdown.incremental import MAX_MARKUP
from powerplan.plan.order.graph import Graph, Link

MOST_LEVELS = 20

_MOST_MARKUP = MAX_MARKUP * 2 // 3
"""Under one outermost task. The rest is room for its neighbours, and for notes to come."""
_SIGN_OR_LINE = re.compile(r"[!#-&*+<->@\\^-`|~\n-]")


class Links:
    def __init__(self, export: Export, earlier: Mapping[str, Issue]) -> None:
        """`earlier` has the tasks of the plan that links may name, although the export lacks them."""
        self._export = export
        self._issues = export.issues
        self._by_id = {**earlier, **{issue.id: issue for issue in export.issues}}
        self._passed_on: dict[Issue, set[str]] = {}

    def fit(self) -> None:
        for issue in self._issues:
            self._fit_needs(issue)
        self._break_cycles_of_needs()
        for issue in self._issues:
            if issue.parent and issue.parent not in self._by_id:
                self._unnest(issue, "is not in the source")
        for issue in self._issues:
            if len(list(self._ancestors(issue))) > MOST_LEVELS:
                self._unnest(issue, f"is nested in itself, or over {MOST_LEVELS} deep")
        for issue in self._outermost_first():
            if not issue.is_closed and any(self._would_hold(each, issue) for each in self._ancestors(issue)):
                self._unnest(issue, "would hold it back")
        self._break_cycles_of_nesting()
        self._pass_holds_on()
        self._free_parents_that_are_work()
        self._hold_bare_epics()
        self._flatten_what_is_too_long()

    def _ancestors(self, issue: Issue) -> Iterator[Issue]:
        """One more than may be, at most."""

        def upward(each: Issue | None) -> Iterator[Issue]:
            while each and (each := self._by_id.get(each.parent or "")):
                yield each

        return islice(upward(issue), MOST_LEVELS + 1)

    def _outermost_first(self) -> list[Issue]:
        return sorted(self._issues, key=lambda issue: len(list(self._ancestors(issue))))

    def _fit_needs(self, issue: Issue) -> None:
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

    def _loosen(self, issue: Issue, need: str, why: str, *, holds: bool) -> None:
        self._export.leave_out(f"a need on a task that {why}", issue.id)
        if holds and not issue.is_closed:
            issue.hold(f"it waits for {need}, which {why}")
        else:
            issue.note("once waited for", need)

    def _is_blocked(self, issue: Issue) -> bool:
        return not issue.is_closed and any(self._by_id[need].state != "done" for need in issue.needs)

    def _would_hold(self, ancestor: Issue, issue: Issue) -> bool:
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

    def _outside_needs(self, issue: Issue) -> Iterator[Issue]:
        """The open ones that its subtasks inherit: all but those nested in it."""
        needs = (self._by_id[need] for need in issue.needs if issue.state != "done")
        return (each for each in needs if each.state != "done" and issue not in self._ancestors(each))

    def _unnest(self, issue: Issue, why: str) -> None:
        held = (each for each in self._ancestors(issue) if each.state == "deferred" or self._is_blocked(each))
        if self._export.inherits and not issue.is_closed and (cause := next(held, None)):
            issue.hold(f"it waits with {cause.id}")
        self._set_beside(issue, why)

    def _set_beside(self, issue: Issue, why: str) -> None:
        self._export.leave_out(f"nesting under a parent that {why}", issue.id)
        issue.note("part of", issue.parent or "")
        issue.parent = None

    def _break_cycles_of_needs(self) -> None:
        issues = [issue for issue in self._issues if issue.state != "done"]
        nodes = {issue.id: node for node, issue in enumerate(issues)}
        for knot in _knots([[nodes[need] for need in issue.needs if need in nodes] for issue in issues]):
            inside = {issues[node].id for node in knot}
            for issue in (issues[node] for node in sorted(knot)):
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

    def _children(self) -> dict[str | None, list[Issue]]:
        children: dict[str | None, list[Issue]] = {}
        for issue in self._issues:
            children.setdefault(issue.parent, []).append(issue)
        return children

    def _free_parents_that_are_work(self) -> None:
        """A parent waits for its subtasks. Where the source offers it now, they go beside it."""
        children = self._children()
        for issue in self._outermost_first():
            may_be_ready = issue.is_own_work and issue.state == "open" and not issue.is_for_person
            if may_be_ready and not any(map(self._is_blocked, (issue, *self._ancestors(issue)))):
                for child in children.get(issue.id, ()):
                    if not child.is_closed:
                        self._set_beside(child, "is ready, and no epic")
                        child.parent = issue.parent

    def _flatten_what_is_too_long(self) -> None:
        """A plan limits the text of one list item. The children go beside it, and it needs them instead."""
        children = self._children()
        sizes: dict[Issue, int] = {}
        for issue in reversed(self._outermost_first()):
            sizes[issue] = _markup_in(issue) + sum(sizes[each] for each in children.get(issue.id, ()))
        for issue in self._outermost_first():
            if sizes[issue] <= _MOST_MARKUP:
                continue
            if _markup_in(issue) > _MOST_MARKUP:
                problem = f"its text has over {_MOST_MARKUP:,} lines and signs of markup"
                raise bad(f"Issue {issue.id}", problem, "Shorten it in the tracker, and export again.")
            inherited = [need.id for need in self._outside_needs(issue)]
            for child in children[issue.id]:
                self._set_beside(child, "has too much text under it")
                if not child.is_closed:
                    child.needs = list(dict.fromkeys(child.needs + inherited))
            if not issue.is_closed:
                awaited = [child.id for child in children[issue.id] if not child.is_closed]
                issue.needs = list(dict.fromkeys(issue.needs + awaited))

    def _hold_bare_epics(self) -> None:
        """With no open subtask to wait for, an epic would be handed out as if it were one task."""
        busy = {issue.parent for issue in self._issues if not issue.is_closed}
        for issue in self._issues:
            if issue.is_epic and issue.state == "open" and issue.id not in busy:
                issue.state = "started"


def _markup_in(issue: Issue) -> int:
    """Roughly, as it will be written: each part takes some lines, bullets and fences."""
    parts = [issue.title, *issue.needs, *(each.text for each in issue.criteria)]
    parts += [text for _, text in (*issue.facts, *issue.texts)]
    return 3 * len(parts) + 10 * len(issue.texts) + len(_SIGN_OR_LINE.findall("".join(parts)))


def _knots(waits: Sequence[list[int]]) -> list[list[int]]:
    graph = Graph(len(waits))
    for node, targets in enumerate(waits):
        graph.links[node] = [Link(target, "marker") for target in targets]
    return graph.knots(range(len(waits)))
