"""One clone of the agent files: where it is, who is working in it, and its locks."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Self

from planwork_core.agents import agent_id
from planwork_core.discovery import Surroundings, find_upward
from planwork_core.errors import InvalidArgument, did_you_mean
from planwork_core.files import LockTimeout, locked, replace_file
from planwork_core.tools import Call
from taskman.errors import NoStore, NotFound
from taskman.paths import CLONE, LAST_SYNCED, PROJECT_VARIABLE, TRACKING
from taskman.store.state import State, read_state
from taskman.vcs import jj
from taskman.vcs.programs import TIME_LIMIT, Programs
from taskman.vcs.repository import Author, NotesRepo

PRESENT_SECONDS = 3600
"""For how long a named agent counts as at work in a clone."""
_RENEWED_AFTER_SECONDS = 60


class Store:
    """The `.agent-files` folder at `root`, for one thread. Every operation takes one.

    `patience` caps, in seconds, each wait for a lock or a program. `call` can cancel the operation.
    """

    def __init__(
        self, root: Path, agent: str | None = None, *, call: Call | None = None, patience: float = TIME_LIMIT
    ) -> None:
        self.root = Path(root).resolve()
        self.agent = agent_id(agent)
        self.notice: str | None = None
        """What a front must pass on about how this store was found."""
        self.private = self.root / ".git" / "taskman"
        self.state_file = self.private / "state.json"
        self.programs = Programs(call, patience)
        self.git = NotesRepo(self.root / ".git", self.root, self.programs)
        self.jj = jj.Jj(self.root, self.programs)
        self._state: State | None = None
        self._locked: set[Path] = set()

    @classmethod
    def find(cls, surroundings: Surroundings, call: Call | None = None) -> Self:
        """The nearest store at or above the path that they name, else the one that they lead to."""
        named = surroundings.named(None)
        if named and not named.exists():
            raise NoStore(f"{named} does not exist.", "Give the project's or the worktree's folder.")
        found = find_upward(CLONE, named) if named else surroundings.search(CLONE)
        if found is None:
            raise NoStore(
                f"There is no {CLONE} in {named or surroundings.cwd} or above it.",
                "Run `taskman init` in a project, or `taskman wt` in one of its worktrees. "
                f"For a project elsewhere, give its folder as path, --path or {PROJECT_VARIABLE}.",
            )
        store = cls(found.path, surroundings.agent, call=call)
        store.notice = found.notice and f"{found.notice} `taskman wt` gives the worktree its own."
        store.reload()
        return store

    def sibling(self, root: Path, patience: float = TIME_LIMIT) -> Self:
        """Another clone, for the same call."""
        patience = min(patience, self.programs.time_limit)
        return type(self)(root, self.agent, call=self.programs.call, patience=patience)

    @property
    def is_set_up(self) -> bool:
        return self.state_file.is_file()

    @property
    def state(self) -> State:
        return self._state or self.reload()

    def reload(self) -> State:
        if not self.is_set_up:
            raise NoStore(
                f"{self.root} is not set up for this taskman.",
                f"Run `taskman init` in {self.root.parent}. It keeps the files and their history.",
            )
        self._state = read_state(self.state_file)
        return self._state

    def save(self, state: State | None = None) -> None:
        self._state = state or self.state
        data = json.dumps(vars(self._state), separators=(",", ":")).encode()
        replace_file(self.state_file, data, staging=self.state_file.with_suffix(".new"))

    @property
    def project(self) -> Path:
        """The folder in which `init` was run."""
        return (self.root / self.state.project).resolve()

    @property
    def author(self) -> Author:
        return self.author_called(self.agent)

    def author_called(self, agent: str | None) -> Author:
        """An agent without a name is called after its folder."""
        # git allows no other names in a commit.
        printable = "".join(filter(str.isprintable, agent or self.root.parent.name))
        name = printable.replace("<", "").replace(">", "").strip(" .,:;\"\\'") or "agent"
        address = f"{name.replace(' ', '-')}@{self.state.clone}.invalid"  # This is what jj shows.
        return Author(name, address)

    def is_own_address(self, email: str) -> bool:
        """Whether taskman made that commit in this clone."""
        return email.endswith(f"@{self.state.clone}.invalid")

    def note_visit(self) -> None:
        """Under the clone's lock."""
        name, now = self.author.name, time.time()
        if self.agent and abs(now - self.state.visits.get(name, 0)) > _RENEWED_AFTER_SECONDS:
            others = {other: self.state.visits[other] for other in self.others_present(name)}
            self.state.visits = others | {name: now}
            self.save()

    def others_present(self, agent: str) -> list[str]:
        """The other named agents at work here. Any of them may have made an edit that this one records."""
        since = time.time() - PRESENT_SECONDS
        return sorted(other for other, when in self.state.visits.items() if other != agent and when > since)

    def head(self) -> str | None:
        return self.git.ref("HEAD")

    def note_origin(self, tip: str | None) -> None:
        if any(self.git.ref(ref) != tip for ref in (TRACKING, LAST_SYNCED)):
            self.git.set_refs({TRACKING: tip, LAST_SYNCED: tip})

    def relative(self, file: str) -> str:
        """A file's name inside the store, however it was typed. Empty for the store itself."""
        typed = Path(file)
        if typed.is_absolute() and (real := typed.parent.resolve() / typed.name).is_relative_to(self.root):
            typed = real.relative_to(self.root)
        parts = PurePosixPath(Path(os.path.normpath(typed)).as_posix()).parts
        name = "/".join(parts[1:] if parts[:1] == (CLONE,) else parts)
        if typed.is_absolute() or "\n" in name or (name and not is_agent_file(name)):
            raise InvalidArgument(
                f"{file!r} is not among the files of {self.root}.",
                "Give a name inside that folder, such as STATUS.md or tasks/TASK_login.md.",
            )
        return name

    def require_known(self, name: str) -> None:
        """So that a mistyped name is not taken for a file about which there is nothing to find."""
        if (self.root / name).exists() or self.git.has_had(name, "--all"):
            return
        head = self.head()
        known = self.git.files(head) if head else {}
        raise NotFound(
            f"{self.root} has never had {name!r}.",
            f"{did_you_mean(name, known)}Names count from that folder.",
        )

    @contextmanager
    def lock(self, file: Path, *, may_queue: bool = False) -> Iterator[None]:
        """With `may_queue`, a wait lets the server's later calls go first. Its holder may take it again."""
        if file in self._locked:
            yield
            return
        with ExitStack() as stack:
            try:
                descriptor = stack.enter_context(locked(file, 0))
            except LockTimeout:
                if may_queue:
                    self.programs.call.step_aside()
                descriptor = stack.enter_context(locked(file, self.programs.time_limit))
            self._locked.add(file)
            stack.callback(self._locked.remove, file)
            self.programs.held_locks.append(descriptor)
            stack.callback(self.programs.held_locks.remove, descriptor)
            yield


def is_agent_file(name: str) -> bool:
    """Whether the name stays inside the store and outside its repositories."""
    parts = name.replace(os.sep, "/").lower().split("/")
    return "\0" not in name and {"", ".", "..", ".git", ".jj"}.isdisjoint(parts)
