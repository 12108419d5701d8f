"""Patterns that are compiled when first used. Compiling them all took a tenth of a short command's time."""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


class _Later:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        return self.__dict__.setdefault(name, getattr(re.compile(self._source, self._flags), name))


def pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Later(source, flags))
