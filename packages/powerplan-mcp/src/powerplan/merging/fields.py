"""Merging one line that both sides have. Parts that they disagree about follow the side that is preferred."""

from __future__ import annotations

import re
from typing import TypeVar

from powerplan.identity.tree import Node
from powerplan.markdown.marker_values import names_in
from powerplan.markdown.markers import LIST_KEYS
from powerplan.markdown.task_line import TaskLine

Value = TypeVar("Value")


def pick(base: Value, preferred: Value, other: Value) -> Value:
    """The value that changed. Asked both ways round, the answers differ just when there is a conflict."""
    return other if preferred == base else preferred


def merged_task(base: Node | None, preferred: Node, other: Node, ours: Node, model: Node) -> TaskLine:
    """Merge a task's line, with the bullet and margin of `model`.

    `ours` settles what is not worth a conflict.
    """
    one, two, own = preferred.task_line, other.task_line, ours.task_line
    rest = two if ours is preferred else one
    was = base.task_line if base else TaskLine(mark=" " if one.mark or two.mark else None)
    if original := next((each for each in (preferred, other) if each.is_original), None):
        was = was.with_words(original.task.words)
    mark = pick(was.mark, one.mark, two.mark)
    if preferred.task.done and other.task.done:
        mark = pick(was.mark, own.mark, rest.mark)
    again = next((each for each in (preferred, other) if base and _was_done_again(base, each)), None)
    if again and mark == " ":
        mark = again.task_line.mark
    markers = {}
    for key in dict.fromkeys(marker.key for marker in (*one.own_markers, *two.own_markers)):
        lines = (was, one, two)
        if key in LIST_KEYS:
            lines = (was, own, rest)
        elif key == "agent":
            # Every edit signs the line. The signature that matters is that of whoever ticked it.
            is_theirs = again is not ours if again else own.mark == was.mark != rest.mark
            lines = (was, rest, own) if is_theirs else (was, own, rest)
        values = [_marker(key, line) for line in lines]
        markers[key] = _merged_list(key, *values) if key in LIST_KEYS else pick(*values)
    if mark in ("x", "X") and preferred.task.done != other.task.done:
        ticked = one if preferred.task.done else two
        markers["status"] = _marker("status", ticked)
        # Also where the line had that signature before: the team record knows the tick by it.
        markers["agent"] = _marker("agent", ticked) or markers.get("agent", "")
    line = model.task_line._replace(
        mark=mark,
        star=pick(was.star, own.star, rest.star),
        space=pick(was.space, own.space, rest.space),
        words=(own if own.markers != was.markers else rest).words,
        markers=pick(was.markers, own.markers, rest.markers),
        trailing=pick(was.trailing, own.trailing, rest.trailing),
    )
    line = line.with_words(pick(was.all_words, one.all_words, two.all_words))
    return line.with_markers({key: value for key, value in markers.items() if value != _marker(key, line)})


def _was_done_again(base: Node, side: Node) -> bool:
    """Only a second finish signs a ticked line and changes nothing else. The reopening came before it."""
    old, new = base.task, side.task
    is_in_place = side.parent.key is base.parent and side.previous.key is base.previous
    is_signed_anew = new.markers.agent not in (None, old.markers.agent)
    is_same = (old.words, old.markers._replace(agent=None)) == (new.words, new.markers._replace(agent=None))
    return old.done and new.done and is_signed_anew and is_same and is_in_place


def merged_heading(base: Node | None, preferred: Node, other: Node) -> str:
    """Merge a heading's title, status and current mark, each by itself."""
    (title, state), (other_title, other_state) = _title_and_state(preferred), _title_and_state(other)
    old_title, old_state = _title_and_state(base) if base else ("", "")
    if not state and other.section.heading.phase == "closed" and other_state != old_state:
        state = other_state
    needs = [node.section.heading.marker_source if node else "" for node in (base, preferred, other)]
    return pick(old_title, title, other_title) + pick(old_state, state, other_state) + pick(*needs)


def substance(node: Node) -> object:
    """What a removal must not discard unseen: not the bullet, nor an id that was only written down."""
    if node.kind == "task":
        task = node.task
        return task.mark, task.words, task.markers._replace(id=None)
    return _title_and_state(node)[0] if node.kind == "section" else node.words


def _title_and_state(node: Node) -> tuple[str, str]:
    heading = node.section.heading
    title = (heading.lead + heading.bare_title).rstrip()
    line = node.line.replace(heading.marker_source, "")
    before, found, state = line.partition(title) if title else ("", "", "")
    return (before + found, state) if found else (line, "")


def _marker(key: str, line: TaskLine) -> str:
    return ", ".join(marker.value for marker in line.markers if marker.key == key)


def _merged_list(key: str, was: str, one: str, two: str) -> str:
    """Each side's additions and removals, where both changed the list."""
    if len({was, one, two}) < 3:
        return pick(was, one, two)
    old, first, second = (dict.fromkeys(_entries(key, each)) for each in (was, one, two))
    return ", ".join(id for id in first | second if id not in old or (id in first and id in second))


def _entries(key: str, text: str) -> list[str]:
    return names_in(text) if key in ("needs", "excludes") else re.findall(r"[^\s,;](?:[^,;]*[^\s,;])?", text)
