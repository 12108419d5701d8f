"""Starting git and jj for one call, with its time limit and its locks, and wording their failures."""

import os
from collections.abc import Mapping
from pathlib import Path

from planwork_core.errors import PlanworkError
from planwork_core.git import MISSING, TIMED_OUT, Answer, Git
from planwork_core.tools import Call
from taskman.errors import CutShort, MissingProgram, ProgramFailed

TIME_LIMIT = 120.0
SETTINGS = os.path.join(os.path.dirname(__file__), "gitconfig")
HOW_TO_INSTALL = {
    "jj": "Install jj 0.37 or newer with `brew install jj`, `winget install jj-vcs.jj`, "
    "`conda install -c conda-forge jujutsu` or `cargo install --locked jj-cli`, and put it on PATH.",
    "git": "Install git 2.32 or newer with your system's package manager, and put it on PATH.",
}

# How the user reaches a remote. Any other GIT_ variable may be about another repository.
_ACCESS_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_PROXY", "GIT_HTTP", "GIT_ALLOW", "GIT_CONFIG_")
_SEAL = {"GIT_CONFIG_GLOBAL": SETTINGS, "GIT_CONFIG_NOSYSTEM": "1"}
_JJ_SEAL = {"JJ_CONFIG": "", "JJ_USER": "taskman", "JJ_EMAIL": "taskman@localhost"}


class Programs:
    def __init__(self, call: Call | None = None, time_limit: float = TIME_LIMIT) -> None:
        self.call = call or Call.none()
        self.time_limit = time_limit
        self.held_locks: list[int] = []
        """A child that outlives us keeps these until it is done."""

    def sealed_git(self, folder: Path, env: Mapping[str, str] | None = None) -> Git:
        """For work on this machine, where none of the user's git settings may count."""
        git = self._git(folder, _environment(), {**_SEAL, **(env or {})})
        git.locks = self.held_locks
        return git

    def users_git(self, folder: Path, env: Mapping[str, str] | None = None) -> Git:
        """For remotes and the project's own repository. It gets no locks, which ssh's daemon would keep."""
        settings = {"GIT_LITERAL_PATHSPECS": "0", **(env or {})}
        return self._git(folder, _environment(*_ACCESS_VARIABLES), settings)

    def jj(self, folder: Path, *arguments: str) -> str:
        from planwork_core.processes import run_child  # Many commands start nothing.

        env = _environment() | _SEAL | _JJ_SEAL
        try:
            status, output, errors = run_child(
                ["jj", *arguments],
                cwd=folder,
                env=env,
                seconds=self.time_limit,
                cancelled=self.call.cancelled,
                locks=self.held_locks,
            )
        except FileNotFoundError:
            raise _failure("jj", MISSING, "") from None
        if status is None:
            raise _failure("jj", TIMED_OUT, f"jj gave no answer in {self.time_limit:g} s")
        if status:
            raise _failure("jj", status, errors.decode(errors="replace"))
        return output.decode(errors="replace")

    def _git(self, folder: Path, inherited: Mapping[str, str], env: Mapping[str, str]) -> Git:
        return _WordedGit(
            folder, inherited=inherited, env=env, seconds=self.time_limit, cancelled=self.call.cancelled
        )


class _WordedGit(Git):
    def failure(self, command: str, answer: Answer) -> PlanworkError:
        return _failure("git", answer.status, answer.errors)


def _environment(*kept: str) -> dict[str, str]:
    kept += ("GIT_EXEC_PATH",)
    names = (name for name in os.environ if not name.startswith(("GIT_", "JJ_")) or name.startswith(kept))
    return {name: os.environ[name] for name in names} | {"LANGUAGE": "en"}


def _failure(program: str, status: int, complaint: str) -> PlanworkError:
    if status == MISSING:
        return MissingProgram(f"{program} is not on PATH.", HOW_TO_INSTALL[program])
    text = os.fsencode(complaint).decode(errors="replace").strip()[:1000]
    said = " ".join(text.split()).rstrip(".") or f"exit status {status}"
    if status == TIMED_OUT:
        return CutShort(f"{said}.", "Nothing is lost. Try again.", said=said)
    hint = "Your files are safe. Try again, or run `taskman doctor`."
    return ProgramFailed(f"{program} failed: {said}.", hint, said=said)
