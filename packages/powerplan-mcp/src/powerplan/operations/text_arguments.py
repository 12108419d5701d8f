"""Checking callers' text, so that it stays text in the plan."""

from __future__ import annotations

import re
from collections.abc import Sequence

from planwork_core.agents import agent_id
from planwork_core.errors import InvalidArgument
from powerplan.markdown.marker_values import entries_in, hours
from powerplan.markdown.markers import LIST_KEYS, Marker, read_markers, without_markers
from powerplan.markdown.patterns import pattern

MAX_TEXT_LENGTH = 100_000

_SIGN = pattern(r"(?<![^\s,;])[+-]")


def storable(name: str, text: str) -> str:
    """Any number of lines, but not blank, and nothing that UTF-8 Markdown cannot hold."""
    if not text.strip():
        raise InvalidArgument(f"{name} is blank.", f"Pass the {name} to write.")
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise InvalidArgument(f"{name} holds a NUL or half of a surrogate pair.", "Send plain Unicode text.")
    return text


def one_line(name: str, text: str) -> str:
    text = storable(name, text).strip()
    if len(text.splitlines()) > 1:
        raise InvalidArgument(
            f"{name} has a line break, and must be one line.",
            "Join the lines; add_tasks takes several tasks and append_prose longer text.",
        )
    if len(text) > MAX_TEXT_LENGTH:
        raise InvalidArgument(
            f"{name} is longer than {MAX_TEXT_LENGTH:,} characters.", "Shorten it, or use append_prose."
        )
    return text


def joined(name: str, text: str | None) -> str | None:
    """Prose whose line breaks mean nothing, as one line; blank is none."""
    return one_line(name, " ".join(text.split())) if text and text.strip() else None


def lines(name: str, texts: Sequence[str]) -> list[str]:
    texts = [texts] if isinstance(texts, str) else texts
    kept = [storable(name, text) if text.strip() else "" for text in texts]
    if sum(map(len, kept)) > MAX_TEXT_LENGTH:
        raise InvalidArgument(f"{name} is longer than {MAX_TEXT_LENGTH:,} characters.", "Shorten it.")
    return kept


def with_notes(text: str) -> tuple[str, list[str]]:
    """A task's line, and the lines that are indented under it."""
    first, *rest = re.split(r"\r\n|\r|\n", text.strip("\r\n"))
    if any(line[:1].strip() for line in rest):
        raise InvalidArgument(
            "text has a line break, and what follows is not indented.",
            "Indent the lines that are its notes; add_tasks takes several tasks.",
        )
    return first, lines("text", rest)


def changed_list(key: str, value: str, old: Sequence[str]) -> str:
    """A marker's value after `+a` has added to it and `-b` has taken away. Any other value replaces it."""
    entries = entries_in(key, value) if key in LIST_KEYS else []
    signed = [each for each in entries if each[0] in "+-"]
    if not signed:
        return value
    if len(signed) < len(entries):
        raise InvalidArgument(
            f"[{key}: {value}] mixes changes with a whole list.", "Give each entry a + or a -."
        )
    kept = dict.fromkeys(each for each in old if each.lower() != "none")
    for entry in signed:
        if entry[0] == "+":
            kept[entry[1:]] = None
        elif kept.pop(entry[1:], False) is False:
            raise InvalidArgument(
                f"[{key}:] does not have {entry[1:]}.", f"It has: {', '.join(old) or 'nothing'}."
            )
    return ", ".join(kept)


def budget(given: float | str) -> float:
    amount = hours(f"{given:f}" if isinstance(given, float) else str(given).strip())
    if amount is None:
        raise InvalidArgument(
            f"budget is {given}.", "Pass a number from 0 in the unit of [cost:], or a time such as 90m."
        )
    return amount


def marker_value(key: str, entries: Sequence[str]) -> str:
    """The entries as they stand in one marker. None at all drops it."""
    value = ", ".join(
        each.strip() for each in ([entries] if isinstance(entries, str) else entries) if each.strip()
    )
    for fault in read_markers([Marker(key, value, f"[{key}: {value}]")]).faults:
        raise InvalidArgument(str(fault), 'Pass a list such as ["Phase 2", "T014"].')
    return " ".join(value.split())


def task_text(text: str) -> tuple[str, dict[str, str]]:
    """The words, and the value of each marker typed after them. An empty value asks to drop that marker."""
    words, markers = without_markers(one_line("text", text))
    unsigned = [
        each._replace(value=_SIGN.sub("", each.value)) if each.key in LIST_KEYS else each for each in markers
    ]
    if faults := read_markers(unsigned, words).faults:
        raise InvalidArgument(
            str(faults[0]), "Correct the marker, or put it in backticks to keep it as text."
        )
    values: dict[str, str] = {}
    for key, value, _ in markers:
        adds_up = key in LIST_KEYS and values.get(key) and value
        values[key] = f"{values[key]}, {value}" if adds_up else value
    agent_id(values.get("agent"))
    return words, values
