"""Checking callers' text, so that it stays text in the plan."""

from __future__ import annotations

from collections.abc import Sequence

from planwork_core.agents import agent_id
from planwork_core.errors import InvalidArgument
from powerplan.markdown.markers import LIST_KEYS, Marker, read_markers, without_markers

MAX_TEXT_LENGTH = 100_000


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
    if faults := read_markers(markers, words).faults:
        raise InvalidArgument(
            str(faults[0]), "Correct the marker, or put it in backticks to keep it as text."
        )
    values: dict[str, str] = {}
    for key, value, _ in markers:
        adds_up = key in LIST_KEYS and values.get(key) and value
        values[key] = f"{values[key]}, {value}" if adds_up else value
    agent_id(values.get("agent"))
    return words, values
