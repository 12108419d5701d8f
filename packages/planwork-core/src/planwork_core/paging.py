"""The part of a long list that a caller asks for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from planwork_core.errors import InvalidArgument

Row = TypeVar("Row")


def check_page(offset: object = 0, limit: int | None = None) -> None:
    if not isinstance(offset, int) or offset < 0:
        raise InvalidArgument("offset is not a whole number from 0.", "Pass the one that the cut reply gave.")
    if limit is not None and limit < 1:
        raise InvalidArgument(f"limit is {limit}.", "Pass a number from 1.")


def page_of(rows: Sequence[Row], offset: int = 0, limit: int | None = None) -> Sequence[Row]:
    check_page(offset, limit)
    return rows[offset : None if limit is None else offset + limit]
