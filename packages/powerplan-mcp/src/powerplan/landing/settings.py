"""What a landing takes from git's config. None of it can come from a tracked file or a tool's argument."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery import Checkout
from planwork_core.errors import InvalidArgument
from planwork_core.git import Git

_USUAL_SECONDS = 1800


class Settings(NamedTuple):
    check: str
    """A shell command; empty if there is none."""
    seconds: float
    """For the check, and for each git command with its hooks."""
    pushes: bool
    signs: bool
    hooks: Path
    """Relative to the checkout, unless it is absolute."""
    config: dict[str, str]


def read_settings(checkout: Checkout) -> Settings:
    entries = (each.partition("\n") for each in Git.of(checkout).run("config", "-z", "--list").split("\0"))
    config = {name: value if has_value else "true" for name, has_value, value in entries}

    def is_on(name: str) -> bool:
        return config.get(name, "").lower() in ("true", "yes", "on", "1")

    hooks = config.get("core.hookspath")
    return Settings(
        check=config.get("powerplan.check", "").strip(),
        seconds=_seconds(config.get("powerplan.checktimeout", str(_USUAL_SECONDS))),
        pushes=is_on("powerplan.push"),
        signs=is_on("commit.gpgsign"),
        hooks=Path(os.path.expanduser(hooks)) if hooks else checkout.common_dir / "hooks",
        config=config,
    )


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InvalidArgument(f"git config powerplan.checkTimeout is {text!r}.", "Set it to a number of seconds.")
