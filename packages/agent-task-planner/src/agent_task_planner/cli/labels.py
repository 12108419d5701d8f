"""Naming tasks, writing numbers and lining up tables in a terminal."""

from __future__ import annotations


def label(task_id: str, title: str | None = None) -> str:
    """Line breaks and control characters are spelt out, so that a row stays one line."""
    words = (task_id, title) if title else (task_id,)
    return ": ".join(each if each.isprintable() else repr(each) for each in words)


def brief(number: float) -> str:
    """A third would otherwise take 17 digits in every row."""
    return str(number) if isinstance(number, int) else f"{number:.10g}"


def aligned(rows: list[list[str]]) -> str:
    """The task comes last, so that long or wide characters cannot push the numbers out of line."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1]
    return "\n".join("  ".join([*map(str.rjust, row, widths), row[-1]]) for row in rows)
