"""What a client's own sandbox needs, and where it lets an agent write."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from planwork_core.discovery import find_checkout
from planwork_core.errors import InvalidArgument
from planwork_core.processes import run_child
from powerplan.workspaces import cargo
from powerplan.workspaces.places import cache_folder

_OR_GO_WITHOUT = "or pass --no-sandbox, which lets the agent do whatever you can."
_TRIAL = "bwrap --ro-bind / / --unshare-user --unshare-net --unshare-pid --proc /proc"
_CACHE_VARIABLES = (
    "BUN_INSTALL_CACHE_DIR",
    "CARGO_HOME",
    "GOCACHE",
    "GOMODCACHE",
    "PIP_CACHE_DIR",
    "POETRY_CACHE_DIR",
    "UV_CACHE_DIR",
    "YARN_CACHE_FOLDER",
    "YARN_GLOBAL_FOLDER",
    "npm_config_cache",
    "pnpm_config_cache_dir",
)


class Bounds(NamedTuple):
    writable: list[str]
    """Beside the workspace: package caches, and a temporary folder of its own."""
    git_folders: list[str]
    """Not writable."""
    env: dict[str, str]
    """What leads programs to what is writable."""


class Sandbox(NamedTuple):
    words: Callable[[Bounds], list[str]]
    on_linux: Mapping[str, str]
    """The programs that it needs, and the package of each."""
    flag: str
    """Given once more by the user, it would switch ours off."""


def require_sandbox(client: str, sandbox: Sandbox | None, words: Sequence[str]) -> None:
    if sandbox is None:
        raise InvalidArgument(
            f"powerplan has no sandbox for {client}.",
            "Run powerplan in a container with --no-sandbox, or use --with claude or --with codex.",
        )
    if any(word.partition("=")[0] == sandbox.flag for word in words):
        raise InvalidArgument(
            f"{sandbox.flag} would replace the sandbox that powerplan sets for {client}.",
            f"Leave it out, {_OR_GO_WITHOUT}",
        )
    if sys.platform == "win32":
        raise InvalidArgument(
            f"powerplan has no sandbox for {client} on Windows.", f"Use WSL 2, {_OR_GO_WITHOUT}"
        )
    if sys.platform == "linux":
        _require_bubblewrap(client, sandbox)


def _require_bubblewrap(client: str, sandbox: Sandbox) -> None:
    if missing := [package for program, package in sandbox.on_linux.items() if not shutil.which(program)]:
        raise InvalidArgument(
            f"The sandbox of {client} needs {' and '.join(missing)}.",
            f"Install what is missing, as with apt install {' '.join(missing)}, {_OR_GO_WITHOUT}",
        )
    trial = run_child([*_TRIAL.split(), "true"], cwd=Path("/"), env=os.environ, seconds=30)
    if trial.status != 0:
        raise InvalidArgument(
            f"The sandbox of {client} cannot start here: {trial.errors.decode(errors='replace').strip()}",
            f"Allow it user namespaces, which AppArmor or a container may forbid, {_OR_GO_WITHOUT}",
        )


@contextmanager
def bounds_for(workspace: Path) -> Iterator[Bounds]:
    """Agents share a package cache of their own, so that they cannot spoil the user's."""
    cache = cache_folder() / "packages"
    cache.mkdir(parents=True, exist_ok=True)
    checkout = find_checkout(workspace)
    git_folders = [str(checkout.common_dir), str(checkout.git_dir)] if checkout else []
    with TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True) as temporary:
        writable = [str(cache), temporary]
        env = {name: str(cache / name.lower()) for name in _CACHE_VARIABLES} | {"TMPDIR": temporary}
        _link_cargos_settings(Path(env["CARGO_HOME"]))
        has_pnpm_lock = any(workspace.glob("pnpm-lock.yaml")) or any(workspace.glob("*/pnpm-lock.yaml"))
        if store := has_pnpm_lock and _pnpms_store(cache):
            writable.append(store)
        env |= dict.fromkeys(("npm_config_store_dir", "pnpm_config_store_dir"), store or str(cache / "pnpm"))
        if shutil.which("pnpm"):
            env["XDG_RUNTIME_DIR"] = temporary  # For its locks.
        yield Bounds(writable, git_folders, env)


def _link_cargos_settings(agents_home: Path) -> None:
    """cargo keeps its downloads beside its settings, which may name a mirror or a linker."""
    agents_home.mkdir(exist_ok=True)
    for file in cargo.settings_files():
        with suppress(FileExistsError):
            (agents_home / file.name).symlink_to(file)


def _pnpms_store(outside_the_project: Path) -> str | None:
    """pnpm adds nothing unless it may write to the store from which set-up has installed."""
    if not (pnpm := shutil.which("pnpm")):
        return None
    asked = run_child([pnpm, "store", "path"], cwd=outside_the_project, env=os.environ, seconds=60)
    store = os.path.dirname(os.fsdecode(asked.output).strip())  # Above its version.
    return store if asked.status == 0 and os.path.isdir(store) else None
