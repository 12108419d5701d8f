"""The one kind of error that users are meant to see."""

from __future__ import annotations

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


def as_refusal(error: PlanworkError | OSError) -> PlanworkError:
    """Word an operating-system failure like any other refusal."""
    if isinstance(error, PlanworkError):
        return error
    where = f": {error.filename}" if error.filename else ""
    return FileProblem(
        f"{error.strerror or error}{where}.",
        "Check the path, its permissions and the free disk space, then try again.",
    )


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, ready to go before a hint; empty if none is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(word[:200], list(known), n=1)
    return f"Did you mean {nearest[0]!r}? " if nearest else ""
