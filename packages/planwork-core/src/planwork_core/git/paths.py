"""Giving git paths that it takes as they are."""

from __future__ import annotations

import os
from collections.abc import Iterable


def nul_joined(paths: Iterable[str]) -> bytes:
    """For `-z --stdin`."""
    return os.fsencode("".join(f"{path}\0" for path in paths))


def literal(path: str) -> str:
    return f":(literal){path}"
