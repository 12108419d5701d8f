"""The smallest edits that make a config's text say something else."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

Data = dict[str, Any]
KeyPath = tuple[Any, ...]

_DROP = object()


class Syntax(Protocol):
    def parse(self, text: str) -> Data:
        """Raises ValueError for text that the client could not read."""

    def put(self, text: str, path: KeyPath, value: object) -> str:
        """Set a key of an existing container. The index one past a list's end appends."""

    def drop(self, text: str, path: KeyPath) -> str: ...


def rewritten(syntax: Syntax, original: str, wanted: Data) -> str:
    """`original` made to hold `wanted`, with its comments, order, BOM and line endings."""
    text = original.removeprefix("\ufeff")
    bom = original[: len(original) - len(text)]
    crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
    if crlf:
        text = text.replace("\r\n", "\n")
    for path, value in _differences(syntax.parse(text), wanted, ()):
        text = syntax.drop(text, path) if value is _DROP else syntax.put(text, path, value)
    # Compared by repr as well, since a NaN somewhere in the file equals nothing.
    if (result := syntax.parse(text)) != wanted and repr(result) != repr(wanted):
        raise ValueError("its layout cannot be edited safely")
    return bom + (text.replace("\n", "\r\n") if crlf else text)


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    if old == new or repr(old) == repr(new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        # What goes, goes last: a TOML table that has no heading of its own vanishes with its last member.
        for key in sorted(old | new, key=lambda key: key not in new):
            yield from _differences(old.get(key, _DROP), new.get(key, _DROP), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and (not new or new[0] in old):
        yield from _list_differences(old, new, path)
    else:
        yield path, new


def _list_differences(old: list[Any], new: list[Any], path: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    """Drops the old items that `new` does not begin with, in order, and appends the rest of `new`."""
    kept = 0
    for item in old:
        if kept < len(new) and new[kept] == item:
            kept += 1
        else:
            yield (*path, kept), _DROP
    for index in range(kept, len(new)):
        yield (*path, index), new[index]
