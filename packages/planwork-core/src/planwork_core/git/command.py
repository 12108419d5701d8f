"""The one place that starts git. A git that has failed raises, and is never read as "no"."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from planwork_core.errors import GitProblem, PlanworkError

if TYPE_CHECKING:
    from threading import Event

    from planwork_core.discovery import Checkout

TIMED_OUT = 124
MISSING = 127

# Inside a hook these name the repository of whatever called us.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}


class Answer(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).strip()

    @property
    def words(self) -> str:
        """The end of what it gave as its reason."""
        return (self.errors or self.text or f"exit {self.status}")[-1500:]

    def checked(self, command: str, answers: Sequence[int] = (0,)) -> Answer:
        if self.status not in answers:
            raise self.problem(command)
        return self

    def problem(self, command: str) -> GitProblem:
        return GitProblem(f"git {command} failed: {self.words}", "Fix that and try again.")


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


class Git:
    def __init__(
        self,
        folder: Path,
        *,
        env: Mapping[str, str] | None = None,
        config: Sequence[str] = (),
        seconds: float = 60,
        cancelled: Event | None = None,
        inherited: Mapping[str, str] | None = None,
    ) -> None:
        """`config` holds `NAME=VALUE` settings. `env` adds to our environment, or to `inherited` if given."""
        self.folder = folder
        self.inherited = inherited
        self.env = dict(env or {})
        self.config = tuple(config)
        self.seconds = seconds
        self.cancelled = cancelled
        self.locks: Sequence[int] = ()
        """Descriptors for git to inherit, so that it keeps our locks until it is done if we are killed."""

    @classmethod
    def of(cls, checkout: Checkout) -> Git:
        """Also of a jj workspace, in which git finds no repository by itself."""
        return cls(checkout.root, env=None if checkout.is_git else {"GIT_DIR": str(checkout.common_dir)})

    def at(self, folder: Path, env: Mapping[str, str] | None = None, config: Sequence[str] = ()) -> Git:
        """With the same settings and these, in another folder."""
        other = copy(self)
        other.folder, other.env, other.config = folder, {**self.env, **(env or {})}, (*self.config, *config)
        return other

    def attempt(
        self,
        *arguments: str,
        feed: bytes = b"",
        seconds: float | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Answer:
        """For a caller who looks at the status."""
        from planwork_core.processes import run_child  # Most commands read refs, and start nothing.

        seconds = seconds or self.seconds
        try:
            status, output, errors = run_child(
                ["git", *(word for each in self.config for word in ("-c", each)), *arguments],
                cwd=self.folder,
                env={**(self.inherited or clean_environment()), **_QUIET, **self.env, **(env or {})},
                feed=feed,
                seconds=seconds,
                cancelled=self.cancelled,
                locks=self.locks,
            )
        except FileNotFoundError:
            if not self.folder.is_dir():
                raise
            return Answer(MISSING, b"", "git is not on the PATH")
        if status is None:
            return Answer(TIMED_OUT, b"", f"git gave no answer in {seconds:g} s")
        return Answer(status, output, os.fsdecode(errors).strip())

    def read(self, *arguments: str, feed: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return self._checked(arguments[0], self.attempt(*arguments, feed=feed, env=env), 0).output

    def run(self, *arguments: str, feed: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.read(*arguments, feed=feed, env=env)).strip()

    def fields(self, *arguments: str, feed: bytes = b"") -> list[str]:
        """For a command with `-z`."""
        return [each for each in os.fsdecode(self.read(*arguments, feed=feed)).split("\0") if each]

    def ask(self, *arguments: str, feed: bytes = b"") -> Answer:
        """For a command whose status 1 means no."""
        return self._checked(arguments[0], self.attempt(*arguments, feed=feed), 0, 1)

    def failure(self, command: str, answer: Answer) -> PlanworkError:
        """What a failed command raises. A tool with errors of its own overrides this."""
        return answer.problem(command)

    def _checked(self, command: str, answer: Answer, *statuses: int) -> Answer:
        if answer.status not in statuses:
            raise self.failure(command, answer)
        return answer

    def setting(self, name: str) -> str:
        return self.ask("config", "--get", name).text

    def is_ancestor(self, commit: str, of: str) -> bool:
        return commit == of or self.ask("merge-base", "--is-ancestor", commit, of).status == 0

    def files(self, names: Sequence[str], kinds: Sequence[bytes] = (b"blob",)) -> list[bytes | None]:
        """The contents of each `REVISION:PATH`, or None where there is no object of those kinds."""
        output = self.read("cat-file", "--batch", feed=os.fsencode("".join(f"{name}\n" for name in names)))
        if not output:
            return [None] * len(names)
        found: list[bytes | None] = []
        at = 0
        for _ in names:
            end = output.index(b"\n", at)
            fields = output[at:end].split(b" ")
            has_size = len(fields) == 3 and fields[2].isdigit()
            size = int(fields[2]) if has_size else -1
            found.append(output[end + 1 : end + 1 + size] if has_size and fields[1] in kinds else None)
            at = end + size + 2
        return found


class GitReader(Git):
    """For what also works where git is not installed, as in a slim container. There it finds nothing."""

    def _checked(self, command: str, answer: Answer, *statuses: int) -> Answer:
        if answer.status == MISSING:
            return Answer(max(statuses), b"", "")
        return super()._checked(command, answer, *statuses)
