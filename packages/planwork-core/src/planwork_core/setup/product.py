"""What set-up needs to know about a tool."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery import Surroundings

SESSION_START = {"SessionStart": "startup|resume|clear|compact|fork"}
AFTER_EDIT = {"PostToolUse": "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"}


class Check(NamedTuple):
    """One line of `doctor`."""

    name: str
    ok: bool
    detail: str
    fix: str = ""
    """If it is ok: the next step, where there is one."""


@dataclass(frozen=True)
class Product:
    name: str
    """The command, the server's name and the key of its entry."""
    distribution: str
    package: str
    server: tuple[str, ...]
    """What follows `python -m` to start the server."""
    checks: Callable[[Surroundings], list[Check]]
    setting: str = ""
    """The environment variable that names the project."""
    server_flags: tuple[str, ...] = ()
    """The server's options that take one value, without their dashes."""
    setting_flag: str = ""
    """The one of them that names the project, as `setting` does."""
    variables: tuple[str, ...] = ()
    """Any others of its own that the server reads, or hands to what it runs."""
    programs: tuple[str, ...] = ()
    """What the server runs. Its entry carries a PATH that has them."""
    hooks: Mapping[str, str] = field(default_factory=dict)
    """Event to matcher. All run `python -m PACKAGE.hook`."""
    skills: Path | None = None
    extras: tuple[str, ...] = ()
    """Sibling packages that it imports if they are there."""
