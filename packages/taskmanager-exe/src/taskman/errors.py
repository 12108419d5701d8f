"""taskman's refusals. The class name is the `error_type` of a JSON reply."""

from typing import Literal, cast

from planwork_core.errors import PlanworkError


class NoStore(PlanworkError):
    """There is no usable `.agent-files` here."""


class MissingProgram(PlanworkError):
    """jj or git is absent or too old."""


class ProgramFailed(PlanworkError):
    """jj or git failed. `details["said"]` is its complaint."""


class CutShort(ProgramFailed):
    """jj or git ran out of time."""


class OriginProblem(PlanworkError):
    """The origin cannot be reached, or refused a push."""


class Rewound(OriginProblem):
    """The origin no longer has commits that it had."""


OnRewound = Literal["follow", "refill"]
"""The answers to `Rewound`."""


class FilesInDoubt(PlanworkError):
    """A sync has stopped until the agent decides about some files."""

    @property
    def files(self) -> list[str]:
        return cast("list[str]", self.details.get("files", []))


class Conflict(FilesInDoubt):
    """Files hold conflicts for the agent to resolve."""


class StaleOverwrite(FilesInDoubt):
    """An edit undoes others' changes, or empties the store."""


OnStale = Literal["keep", "meant"]
"""The answers to a `StaleOverwrite`."""


class CredentialFound(FilesInDoubt):
    """Files hold what looks like a credential."""


OnSecret = Literal["meant"]
"""The answer to `CredentialFound`."""


class NotFound(PlanworkError):
    """No such revision, file or worktree."""


class WorktreeProblem(PlanworkError):
    """A worktree cannot be made or removed as asked."""
