"""Turning a tool's result into text that fits in a model's context."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from pydantic_core import to_json, to_jsonable_python

MAX_REPLY_BYTES = 10_000

_CUT_NOTE_BYTES = 150
_FEWEST_KEYS_SHOWN = 20


def render(result: object, rest: str, offset: int | None = None, *, starts_at_offset: bool = False) -> str:
    """A view as it is, anything else as compact JSON. `offset` is None where the tool has no pages.

    With `starts_at_offset`, a result that has a `total` holds only rows from `offset` on.
    """
    whole = result.encode(errors="replace") if isinstance(result, str) else to_json(result)
    fits = len(whole) < MAX_REPLY_BYTES
    if starts_at_offset and isinstance(result, dict) and "total" in result:
        skipped = offset or 0
        reaches_the_end = skipped + _longest_list(result) >= result["total"]
        if fits and reaches_the_end:
            return whole.decode()
        return _json_page(result, rest, offset, result["total"], skipped)
    if fits and not offset:
        return whole.decode()
    if isinstance(result, str):
        return _text_page(whole, rest, offset)
    fields = result if isinstance(result, dict) else _as_object(result)
    return _json_page(fields, rest, offset, _longest_list(fields), skipped=0)


def _go_on(end: int, rest: str, offset: int | None) -> str:
    return rest if offset is None else f"For the rest, repeat the call with offset={end}."


def _text_page(whole: bytes, rest: str, offset: int | None) -> str:
    """Offsets count bytes. A page ends at a line if that half fills it, else at a character."""
    start = offset or 0
    if len(whole) - start < MAX_REPLY_BYTES:
        return whole[start:].decode(errors="ignore") or f"[Nothing here: the reply has {len(whole)} bytes.]\n"
    room = whole[start : start + MAX_REPLY_BYTES - len(rest.encode()) - _CUT_NOTE_BYTES]
    last_line_break = room.rfind(b"\n", len(room) // 2)
    if last_line_break >= 0:
        room = room[: last_line_break + 1]
    page = room.decode(errors="ignore")
    end = start + len(page.encode())
    return f"{page}\n[Cut at byte {end} of {len(whole)}. {_go_on(end, rest, offset)}]\n"


def _json_page(result: dict[str, Any], rest: str, offset: int | None, total: int, skipped: int) -> str:
    """Stays valid JSON. Every outermost list shows the same window of rows, and offsets count rows."""
    start = offset or 0
    available = max(_longest_list(result) + skipped - start, 1)

    def page(rows: int, clip: int | None = None) -> bytes:
        end = start + rows
        shown = _window(result, start - skipped, end - skipped)
        notes = []
        if end < total:
            notes.append(
                f"Lists show entries {start + 1} to {end} of up to {total}. {_go_on(end, rest, offset)}"
            )
        if clip is not None:
            shown = _clipped(to_jsonable_python(shown), clip)
            notes.append(f"Longer texts and inner lists are cut at {clip}. {rest}")
        return to_json({**shown, "truncated": " ".join(notes)} if notes else shown)

    rows = _most_that_fit(page, available)
    if rows:
        return page(rows).decode()
    # Not even one row fits, so cut what is inside it.
    longest_clip = _most_that_fit(lambda clip: page(1, clip), MAX_REPLY_BYTES)
    return page(1, longest_clip).decode()


def _most_that_fit(page: Callable[[int], bytes], most: int) -> int:
    """The largest size from 1 to `most` whose page fits in a reply, or 0."""
    # Doubling first keeps the cost near the size of a page, not of the result.
    high = 1
    while high < most and len(page(high)) < MAX_REPLY_BYTES:
        high *= 2
    sizes = range(1, min(high, most) + 1)
    return bisect_left(sizes, MAX_REPLY_BYTES, lo=high // 2, key=lambda size: len(page(size)))


def _as_object(result: object) -> dict[str, Any]:
    plain = to_jsonable_python(result)
    return plain if isinstance(plain, dict) else {"items": plain}


def _longest_list(value: object) -> int:
    if isinstance(value, dict):
        return max(map(_longest_list, value.values()), default=0)
    return len(value) if isinstance(value, list | tuple) else 0


def _window(value: Any, start: int, end: int) -> Any:
    if isinstance(value, dict):
        return {key: _window(each, start, end) for key, each in value.items()}
    return value[start:end] if isinstance(value, list | tuple) else value


def _clipped(value: Any, clip: int) -> Any:
    if isinstance(value, dict):
        return {
            key: _clipped(each, clip) for key, each in list(value.items())[: max(clip, _FEWEST_KEYS_SHOWN)]
        }
    if isinstance(value, list):
        return [_clipped(each, clip) for each in value[:clip]]
    if isinstance(value, str) and len(value) > clip:
        return value[:clip] + "…"
    return value
