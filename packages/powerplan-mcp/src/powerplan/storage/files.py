"""Which files may be plans, and reading one's bytes."""

from __future__ import annotations

import os
import stat

from planwork_core.errors import InvalidArgument
from planwork_core.files import when_free
from powerplan.plan.parse import limit_size
from powerplan.storage.places import PLAN_NAME

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc", ".mdown", ".mkd")


def real_path(path: str | os.PathLike[str]) -> str:
    real = ""
    if "\0" not in os.fspath(path):
        real = os.path.realpath(os.path.join(path, PLAN_NAME) if os.path.isdir(path) else path)
    if not real.lower().endswith(MARKDOWN_SUFFIXES):
        raise InvalidArgument(
            f"{real or os.fspath(path)!r} is not a Markdown file.",
            f"Pass a path that ends in .md, or a folder that holds {PLAN_NAME}.",
        )
    return real


def read_bytes(path: str) -> bytes | None:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InvalidArgument(f"{path} is not an ordinary file.", "Pass the path of a Markdown file.")
        limit_size(status.st_size)
        with when_free(lambda: open(path, "rb", buffering=0), path) as file:
            return file.read()
    except FileNotFoundError:
        return None
