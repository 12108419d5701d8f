"""Keeping a value that is slow to derive from a package's source, as Python keeps bytecode."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from planwork_core.files import replace_file


def derived_from_source(package: Path, name: str, derive: Callable[[], Any]) -> Any:
    """`derive()`, which must be JSON, or what it gave before if no module in `package` has changed since."""
    file = package / "__pycache__" / f"{name}.json"
    checksum = source_checksum(package)
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(file.read_bytes())
        if kept["checksum"] == checksum:
            return kept["value"]
    value = derive()
    with suppress(OSError):  # An installation that is read-only derives it each time.
        file.parent.mkdir(exist_ok=True)
        replace_file(file, json.dumps({"checksum": checksum, "value": value}).encode())
    return value


def source_checksum(package: Path) -> int:
    """Of the text, since installers and image builders set the files' times as they like."""
    checksum = 0
    for folder, _, names in sorted(os.walk(package)):
        for name in sorted(names):
            if name.endswith(".py"):
                with open(os.path.join(folder, name), "rb", buffering=0) as module:
                    checksum = crc32(module.read(), checksum)
    return checksum
