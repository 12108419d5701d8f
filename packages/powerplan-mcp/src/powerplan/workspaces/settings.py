"""What landings and runs take from git's config. None of it can come from a tracked file or a tool."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from planwork_core.git import Git

_USUAL_SECONDS = "1800"


class Settings(NamedTuple):
    check: str
    """A shell command; empty if there is none."""
    setup: str
    """The same. Without one, lock files choose."""
    seconds: float
    """For the check, for set-up, and for each git command with its hooks."""
    protected: list[str]
    config: dict[str, str]
    """All of git's, with names in lower case."""

    def is_on(self, name: str) -> bool:
        return self.config.get(name, "").lower() in ("true", "yes", "on", "1")


def read_settings(git: Git) -> Settings:
    # `git config` passes over a repository that git refuses, as for `safe.directory`, without a word.
    git.run("rev-parse", "--git-dir")
    entries = [each.partition("\n") for each in git.fields("config", "-z", "--list")]
    config = {name: value if has_value else "true" for name, has_value, value in entries}
    return Settings(
        check=config.get("powerplan.check", "").strip(),
        setup=config.get("powerplan.setup", "").strip(),
        seconds=_seconds(config.get("powerplan.checktimeout", _USUAL_SECONDS)),
        protected=[value for name, _, value in entries if name == "powerplan.protect"],
        config=config,
    )


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InvalidArgument(f"git config powerplan.checkTimeout is {text!r}.", "Set it to a number of seconds.")
