"""Which of a workspace's new files are work, which are kept aside, and which are worth nothing."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from planwork_core.secret_files import is_secret
from powerplan.workspaces.setup import is_manifest
from powerplan.workspaces.workspace import AGENT_FILES

Fate = Literal["work", "aside", "cache"]

_CACHES = {
    *(".DS_Store", "__pycache__", ".venv", ".tox", ".nox", ".hypothesis"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".coverage", "htmlcov", "node_modules", ".pnpm-store"),
    *(".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".eslintcache", ".nyc_output", ".gradle"),
}
_CACHE_ENDINGS = (".pyc", ".egg-info", ".tsbuildinfo")
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
_BUILDS = ("build", "dist", "out", "target", "coverage", ".cache")
"""Only if git ignores them, and they lie beside a manifest. Elsewhere they may be source."""
_OUTPUT = (".log", "nohup.out")
_TEST_DATA = {"test", "tests", "__tests__", "spec", "fixtures", "__fixtures__", "testdata", "data", "samples"}
_CLIENTS = (".claude", ".codex", ".gemini", ".opencode", ".copilot", ".cursor", ".aider")


class Sorter:
    def __init__(
        self, root: Path, prepared: Sequence[str], task_text: str, tracked: Sequence[str] = ()
    ) -> None:
        self._root = root
        self._prepared = set(prepared)
        self._task_text = task_text
        self._tracked = tracked
        self._is_cache = cache(self._find_cache)

    def fate(self, path: str, *, is_ignored: bool, is_staged: bool = False) -> Fate:
        if path in self._prepared or self._is_cache(path, is_ignored):
            return "cache"
        is_output = path.endswith(_OUTPUT) and not is_staged and (is_ignored or not _is_test_data(path))
        is_litter = is_output or path.startswith(_CLIENTS)
        if (is_litter and is_ignored) or self._is_mount_point(path):
            return "cache"
        is_suspect = is_litter or is_secret(path) or self._leads_outside(path)
        return "aside" if is_ignored or (is_suspect and not self._is_named(path)) else "work"

    def fate_of_edit(self, path: str) -> Fate:
        """Of a tracked file. Programs write to a log and to a client's local settings unasked."""
        is_output = path.endswith(_OUTPUT) and not _is_test_data(path)
        is_litter = is_output or (path.startswith(_CLIENTS) and ".local." in path)
        is_unasked = is_litter and os.path.exists(self._root / path) and not self._is_named(path)
        return "aside" if is_unasked or self._leads_outside(path) else "work"

    def _leads_outside(self, path: str) -> bool:
        if not (self._root / path).is_symlink():
            return False
        target = os.readlink(self._root / path)
        inside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        return (os.path.isabs(target) or inside.split("/")[0] == "..") and not self._is_named(path)

    def _find_cache(self, path: str, is_ignored: bool) -> bool:
        folder, name = posixpath.split(path)
        if (is_ignored and path in self._prepared) or name in (AGENT_FILES, ".powerplan"):
            return True
        is_marked = any(os.path.exists(self._root / path / mark) for mark in _CACHE_MARKS)
        is_like_cache = is_marked or name in _CACHES or name.endswith(_CACHE_ENDINGS)
        if is_like_cache and (is_ignored or not any(each.startswith(f"{path}/") for each in self._tracked)):
            return True
        if is_ignored and name in _BUILDS and any(map(is_manifest, os.listdir(self._root / folder))):
            return True
        return bool(folder) and self._is_cache(folder, is_ignored)

    def _is_mount_point(self, path: str) -> bool:
        """A sandbox that was killed leaves the empty, read-only files on which it had mounted others."""
        status = os.lstat(self._root / path)
        return status.st_size == 0 and not status.st_mode & 0o222

    def _is_named(self, path: str) -> bool:
        """By its name, or by that of a folder that holds it."""
        folders = [f"{parent.as_posix()}/" for parent in Path(path).parents if parent.name.startswith(".")]
        names = [rf"{re.escape(posixpath.basename(path))}(?![\w-]|\.\w)", *map(re.escape, folders)]
        return re.search(rf"(?<![\w.-])(?:{'|'.join(names)})", self._task_text) is not None


def _is_test_data(path: str) -> bool:
    return not _TEST_DATA.isdisjoint(path.lower().split("/")[:-1])
