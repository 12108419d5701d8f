"""The repository through which clones meet: the project's own bare one, or any git remote."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from planwork_core.git.remotes import QUIET_FETCH, without_login
from taskman.errors import OriginProblem, ProgramFailed
from taskman.paths import BRANCH, INCOMING, ORIGIN, TRACKING
from taskman.store.clone import Store
from taskman.vcs.repository import SHA1, SHA256, NotesRepo, clear_abandoned_locks

_REMOTE_LOCK_SECONDS = 10.0
"""Longer than for our own repositories, since a remote's hooks may run under its locks."""


class OwnOrigin:
    """The project's `.agent-files.git`. Clones queue for it, so no push is ever rejected."""

    def __init__(self, store: Store, url: str) -> None:
        self._store = store
        self.folder = (store.root / url).resolve()
        self._git = NotesRepo(self.folder, store.root, store.programs)
        self._tip: str | None = None
        self._is_read_only = False

    def __str__(self) -> str:
        return str(self.folder)

    @contextmanager
    def turn(self) -> Iterator[None]:
        if not self._exists():
            raise OriginProblem(
                f"The origin {self} is missing. Your work is recorded in this clone.",
                "Run `taskman init` here: it finds the project again or rebuilds the origin.",
            )
        with ExitStack() as stack:
            try:
                stack.enter_context(self._store.lock(self.folder / "taskman.lock", may_queue=True))
                clear_abandoned_locks(self.folder, "HEAD", BRANCH)
            except OSError as error:
                if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
                    raise
                self._is_read_only = True  # As in a sandbox. Fetching needs no lock.
            yield

    def peek(self) -> tuple[NotesRepo, str | None]:
        """A view of the clone that can read the origin's commits too, and the newest. Takes no lock."""
        if not self._exists():
            return self._store.git, None
        return self._store.git.borrowing_from(self._git), self._git.ref(BRANCH)

    def fetch(self) -> str | None:
        """The origin's newest commit, now in the clone. None if it has none."""
        git = self._store.git
        self._tip, seen = self._git.ref(BRANCH), git.ref(TRACKING)
        if self._tip and not seen and not self._is_read_only:  # Under the lock, no clone repacks it.
            git.take_all(self._tip, self._git)
        elif self._tip and self._tip != seen:
            git.take(self._tip, self._git, [seen])
        return self._tip

    def push(self, commit: str) -> None:
        """`commit` descends from what `fetch` gave. git refuses if someone has pushed out of turn."""
        if self._is_read_only:
            raise OriginProblem(
                f"The origin {self} is read-only here. Your work is recorded in this clone, but not shared.",
                f"Allow writing to {self} in the sandbox, or sync through the MCP server or from outside.",
            )
        try:
            self._git.take(commit, self._store.git, [self._tip])
            self._git.run("update-ref", BRANCH, commit, self._tip or "")
        except ProgramFailed as failure:
            raise OriginProblem(
                f"The push to {self} failed: {failure.details['said']}.",
                "Your work is safe in this clone, and not yet shared. Try again.",
            ) from None
        self._store.note_origin(commit)
        self._git.pack_if_due()

    def _exists(self) -> bool:
        return (self.folder / "HEAD").is_file()


class RemoteOrigin:
    """Any git remote, reached with the user's credentials. Clones race for it, and it may refuse a push."""

    def __init__(self, store: Store, url: str) -> None:
        self._store = store
        self._git = store.git
        self._tip: str | None = None
        self.url = url

    def __str__(self) -> str:
        return without_login(self.url)

    def turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def peek(self) -> tuple[NotesRepo, None]:
        """A remote can only be read by fetching."""
        return self._git, None

    def fetch(self) -> str | None:
        clear_abandoned_locks(self._git.git_dir, INCOMING)
        # As a pattern, a branch that the remote lacks is no error, and is pruned here.
        self._reach(*QUIET_FETCH, "--prune", "--", self.url, f"+{BRANCH}*:{INCOMING}*")
        self._tip = self._git.ref(INCOMING)
        return self._tip

    def push(self, commit: str) -> None:
        """`commit` descends from what `fetch` gave. The lease only guards a rewind made since."""
        if (folder := Path(self.url.removeprefix("file://"))).is_absolute():
            with suppress(OSError):  # A remote on this machine is written by our child, which may be killed.
                clear_abandoned_locks(folder, "HEAD", BRANCH, seconds=_REMOTE_LOCK_SECONDS)
        lease = f"--force-with-lease={BRANCH}:{self._tip or ''}"
        self._reach("push", "--quiet", lease, "--", self.url, f"{commit}:{BRANCH}")
        self._store.note_origin(commit)

    def object_format(self) -> str:
        """An empty remote tells that only in git's protocol, of which git can write a trace."""
        trace = self._store.root / "packets"
        self._reach("ls-remote", "--", self.url, BRANCH, env={"GIT_TRACE_PACKET": str(trace)})
        return SHA256 if trace.exists() and b"object-format=sha256" in trace.read_bytes() else SHA1

    def _reach(self, command: str, *arguments: str, env: Mapping[str, str] | None = None) -> None:
        try:
            self._git.run_as_user(command, *arguments, env=env)
        except ProgramFailed as failure:
            said, is_push = without_login(str(failure.details["said"])), command == "push"
            raise OriginProblem(
                f"The {command} failed at {self}: {said}.",
                "Your work is safe in this clone, and not yet shared. Check the connection and that "
                "plain git can use the origin without a prompt, then try again."
                + (" If it refuses a file or line, delete that and sync again." if is_push else ""),
            ) from None


def origin_of(store: Store) -> OwnOrigin | RemoteOrigin:
    if not (url := store.git.origin_url):
        raise OriginProblem(f"{store.root} has no origin.", f"Run `taskman init` in {store.root.parent}.")
    return OwnOrigin(store, url) if is_projects_own(url) else RemoteOrigin(store, url)


def is_projects_own(url: str) -> bool:
    is_path = os.path.isabs(url) or url.startswith(".")
    return is_path and os.path.basename(url) == ORIGIN
