"""The files that differ between two commits, and their texts."""

from __future__ import annotations

import codecs
from collections.abc import Iterable

from planwork_core.git import Git


class Difference:
    def __init__(self, git: Git, start: str, work: str) -> None:
        self._git = git
        self._start = start
        fields = git.fields("diff-tree", "-r", "-z", "--no-renames", start, work, "--")
        self._blobs: dict[str, list[str]] = {
            path: modes_and_blobs.split()[2:4]
            for modes_and_blobs, path in zip(fields[::2], fields[1::2], strict=True)
        }
        self.paths = list(self._blobs)
        self._texts: dict[str, str | None] = {}

    def was_there(self, path: str) -> bool:
        """Of one of `paths`."""
        return bool(self._blobs[path][0].strip("0"))

    def load(self, paths: Iterable[str]) -> None:
        """Read both versions of these with one git, which is quicker than one for each."""
        names = {name for path in paths for name in self._names(path)}
        if unread := [name for name in names if name not in self._texts]:
            self._texts.update(zip(unread, map(_decoded, self._git.files(unread)), strict=True))

    def before(self, path: str) -> str | None:
        """Of any file, changed or not. None if there is no such file."""
        self.load([path])
        return self._texts[self._names(path)[0]]

    def after(self, path: str) -> str | None:
        self.load([path])
        return self._texts[self._names(path)[-1]]

    def _names(self, path: str) -> list[str]:
        return self._blobs.get(path) or [f"{self._start}:{path}"]


def _decoded(data: bytes | None) -> str | None:
    if data is None:
        return None
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    return data.decode(encoding, errors="replace").replace("\r\n", "\n")
