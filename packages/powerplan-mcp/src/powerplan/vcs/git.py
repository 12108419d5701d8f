"""The one place that starts git."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from planwork_core.discovery import Checkout
from powerplan.errors import GitProblem

TIMED_OUT = 124

_SECONDS = 60
# Inside a hook these name the repository of whatever called us.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}


class Finished(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).strip()

    def checked(self, command: str) -> str:
        if self.status:
            raise GitProblem(
                f"git {command} failed: {(self.errors or self.text)[-1500:]}", "Fix that and try again."
            )
        return self.text


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


class Git:
    def __init__(self, checkout: Checkout, *, config: Sequence[str] = (), outlives_us: bool = False) -> None:
        """With `outlives_us`, a signal to our process group does not leave git's work half done."""
        self.checkout = checkout
        self.locks: tuple[int, ...] = ()
        """Descriptors for git to inherit."""
        self._options = [word for each in config for word in ("-c", each)]
        self._outlives_us = outlives_us

    def attempt(
        self,
        *arguments: str,
        feed: bytes = b"",
        seconds: float = _SECONDS,
        env: Mapping[str, str] | None = None,
    ) -> Finished:
        import subprocess

        checkout = self.checkout
        where = [] if checkout.is_git else [f"--git-dir={checkout.common_dir}"]
        try:
            result = subprocess.run(
                ["git", *where, *self._options, *arguments],
                cwd=checkout.root,
                env={**clean_environment(), **_QUIET, **(env or {})},
                input=feed,
                capture_output=True,
                timeout=seconds,
                start_new_session=self._outlives_us,
                pass_fds=self.locks,
            )
        except FileNotFoundError:
            return Finished(127, b"", "git is not on the PATH")
        except subprocess.TimeoutExpired:
            return Finished(TIMED_OUT, b"", f"git gave no answer in {seconds:g} s")
        return Finished(result.returncode, result.stdout, os.fsdecode(result.stderr).strip())

    def run(
        self,
        *arguments: str,
        feed: bytes = b"",
        seconds: float = _SECONDS,
        env: Mapping[str, str] | None = None,
    ) -> str:
        return self.attempt(*arguments, feed=feed, seconds=seconds, env=env).checked(arguments[0])

    def setting(self, name: str) -> str:
        return self.attempt("config", "--get", name).text

    def is_ancestor(self, commit: str, of: str) -> bool:
        return commit == of or self.attempt("merge-base", "--is-ancestor", commit, of).status == 0

    def files(self, names: Sequence[str]) -> list[bytes | None]:
        """The contents of each `REVISION:PATH`, or None where there is none."""
        output = self.attempt(
            "cat-file", "--batch", feed=os.fsencode("".join(f"{n}\n" for n in names))
        ).output
        found: list[bytes | None] = []
        at = 0
        for _ in names:
            end = output.find(b"\n", at)
            fields = output[at:end].split(b" ") if end >= 0 else []
            has_size = len(fields) == 3 and fields[2].isdigit()
            size = int(fields[2]) if has_size else -1
            found.append(output[end + 1 : end + 1 + size] if has_size and fields[1] == b"blob" else None)
            at = end + size + 2 if end >= 0 else at
        return found
