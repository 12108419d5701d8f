"""The one kind of error that users are meant to see."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable


class PlanworkError(Exception):
    """A refusal: `message` names the cause, `hint` the next move, `details` any data that helps."""

    def __init__(self, message: str, hint: str = "", **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.details = details

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".rstrip()

    def as_reply(self) -> dict[str, object]:
        """The JSON form, the same from a server and from `--json`."""
        reply = {"success": False, "error": self.message, "error_type": type(self).__name__}
        return {**reply, "hint": self.hint, **self.details}


class InvalidArgument(PlanworkError):
    """An argument is unknown, missing or of the wrong form."""


class FileProblem(PlanworkError):
    """The operating system refused a read or a write."""


class GitProblem(PlanworkError):
    """There is no repository, or git refused."""


class Cancelled(PlanworkError):
    """The caller gave up."""


def as_refusal(error: PlanworkError | OSError) -> PlanworkError:
    """Word an operating-system failure like any other refusal."""
    if isinstance(error, PlanworkError):
        return error
    named = error.filename2 or error.filename  # Of a rename's two paths, the user knows the second.
    where = f": {named}" if named else ""
    return FileProblem(f"{error.strerror or error}{where}.", _next_move(error.errno, named))


def _next_move(code: int | None, path: str | None) -> str:
    if path and code == errno.EROFS:
        return f"Allow writing to {_folder_to_allow(path)} in the sandbox or the mount, then try again."
    if path and code in (errno.EACCES, errno.EPERM):
        return f"Check its permissions. In a sandbox, allow writing to {_folder_to_allow(path)}."
    if code == errno.EBUSY:
        return "Close the program that has it open. If it is mounted by itself, mount its folder instead."
    return "Check the path, its permissions and the free disk space, then try again."


def _folder_to_allow(path: str) -> str:
    """The file's own, or the whole git folder that it lies in."""
    folder = os.path.dirname(os.path.abspath(str(path)))
    above, marker, _ = (folder + os.sep).rpartition(".git" + os.sep)
    return f"{above}.git" if marker else folder


def did_you_mean(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest known word, ready to go before a hint; empty if none is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(word[:200], list(known), n=1, cutoff=likeness)
    return f"Did you mean {nearest[0]!r}? " if nearest else ""
