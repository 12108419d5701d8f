"""Where a plan's local state is, and which checkouts share it."""

from __future__ import annotations

import errno
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from hashlib import blake2s
from pathlib import Path

from planwork_core.discovery import Checkout, find_checkout, other_worktrees
from planwork_core.files import locked, replace_file, when_free
from planwork_core.git import GitReader
from powerplan.errors import UnusableState
from powerplan.group_access import locked_for_group, make_folder, open_to_group
from powerplan.storage.checked_json import checked_bytes, checked_fields
from powerplan.storage.moves import former_paths, holds_another_plan, later_paths

FORMAT = 3
WORKSPACE_PREFIX = "powerplan-workspace-"

Stamp = tuple[int, int, int, int]
"""A file's inode, size and times."""

_MOVES = "moved-from.json"
_REFUSED = (errno.EROFS, errno.EACCES, errno.EPERM)


class StateFolder:
    """Looked up afresh for each call: `git init` moves it, and all processes must agree on the lock."""

    def __init__(self, plan: Path, *, beside_plan: bool = False) -> None:
        self.plan = str(plan)
        checkout = None if beside_plan else find_checkout(plan.parent)
        self.in_workspace = is_workspace(checkout)
        """The state is then private, and lies beside the plan, where a sandboxed agent can write it."""
        self.checkout = checkout = None if self.in_workspace else checkout
        self.checkout_name = checkout.name if checkout else ""
        self.where = (checkout.root if checkout else plan.parent).name
        if checkout:
            self.inside = self.plan[len(str(checkout.root)) :].lstrip(os.sep).replace(os.sep, "/")
            home = os.path.join(checkout.common_dir, "powerplan")
        else:
            self.inside, home = plan.name, os.path.join(plan.parent, ".powerplan")
        self.paths = [self.inside]
        """Where the plan is within its checkout, and then where it was before it was moved."""
        self.refusal: OSError | None = None
        """Why nothing can be stored, if the lock found that out."""
        self._home = home
        self._open(self.inside)
        if checkout and checkout.is_git and not self._format:
            self._follow_moves(checkout)

    def _open(self, inside: str) -> None:
        self.key = short_hash(inside)
        self.path = os.path.join(self._home, self.key)
        self.read_format()

    def _follow_moves(self, checkout: Checkout) -> None:
        """A plan that was moved has one state for all its paths, since stale checkouts still use the old."""
        others = {path.parent.name for path in Path(self._home).glob("*/format")}
        if not (others and os.path.exists(self.plan)):
            return
        git, moves = GitReader.of(checkout), checked_fields(self.read(_MOVES))
        if moves is None:
            moves = {"paths": former_paths(git, self.inside), "later": later_paths(git, self.inside)}
            with suppress(OSError):  # It only saves asking git again.
                self.create()
                self.overwrite(_MOVES, checked_bytes(moves))
        for nth, path in enumerate([*moves["paths"], *moves.get("later", ())], 1):
            if short_hash(path) in others and not holds_another_plan(git, path):
                self.paths += moves["paths"][:nth]
                self._open(path)
                break

    def file(self, name: str) -> str:
        return f"{self.path}{os.sep}{name}"

    def read(self, name: str, start: int = 0, most: int = -1) -> bytes:
        """A file's bytes; none if it is not there."""
        path = self.file(name)
        try:
            with when_free(lambda: open(path, "rb", buffering=0), path) as file:
                if start:
                    file.seek(start)
                return file.read(most)
        except (FileNotFoundError, NotADirectoryError):
            return b""

    def stamp(self, name: str) -> Stamp | None:
        return stamp_of(self.file(name))

    def write(self, name: str, data: bytes, *, locked: bool = True) -> None:
        replace_file(
            Path(self.file(name)), data, staging=self.staging if locked else None, new_mode=self.mode
        )
        open_to_group(self.file(name))

    def overwrite(self, name: str, *parts: bytes) -> None:
        """Write a file whose loss does no harm. It is quick, but neither atomic nor durable."""
        descriptor = os.open(
            self.file(name), os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), self.mode
        )
        with open(descriptor, "wb") as file:
            file.writelines(parts)
            file.truncate()
        open_to_group(self.file(name))

    def append(self, name: str, lines: list[bytes], limit: int | None = None) -> None:
        """Add lines to a file, under the lock. Past `limit` bytes the older half goes.

        Not synced, since the plan has all that must outlast a power cut. A newline goes first as well as
        last, so a torn line harms no other.
        """
        mode = self.mode
        with open(self.file(name), "ab", 0, opener=lambda path, flags: os.open(path, flags, mode)) as file:
            data = b"\n" + b"\n".join(lines) + b"\n"
            if file.write(data) != len(data):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.file(name))
            size = file.tell()
        open_to_group(self.file(name))
        if limit and size > limit:
            recent = self.read(name)[-limit // 2 :]
            self.write(name, recent[recent.find(b"\n") :])

    @property
    def staging(self) -> Path | None:
        return None if self.refusal else Path(self.file("staged"))

    @cached_property
    def mode(self) -> int:
        """For new files. They quote the plan, so they are no more open than that is."""
        return os.stat(self.plan).st_mode & 0o666 | 0o600 if os.path.exists(self.plan) else 0o666

    def read_format(self) -> None:
        self._format = self.read("format").decode(errors="replace").split()

    @property
    def clone(self) -> str:
        """Tells this clone's events from those of others."""
        return self._format[1] if len(self._format) > 1 else ""

    def check_format(self) -> int:
        """The state's format; 0 if there is no state. Refuses the format of a newer version."""
        written = self._format[0] if self._format else "0"
        if not (written.isascii() and written.isdigit() and int(written) <= FORMAT):
            raise UnusableState(
                f"The local state in {self.path} has format {written[:20]}, "
                f"from a newer powerplan; this one knows {FORMAT}.",
                "Upgrade powerplan. Deleting that folder works too, and loses only the team record and undo.",
            )
        return int(written)

    def old_states(self) -> list[StateFolder]:
        """Those that are yet to be converted from format 1, or to be moved here after `git init`."""
        if self.checkout is None or (self.checkout.is_git and self._format):
            return [self] if self.check_format() == 1 else []
        beside_plan = StateFolder(Path(self.plan), beside_plan=True)
        if not self._format:
            return [beside_plan] if beside_plan.check_format() else []
        # Format 1 kept a jj workspace's state beside the plan.
        return [each for each in (self, beside_plan) if each.check_format() == 1]

    def exists(self) -> bool:
        return bool(self.check_format() or self.old_states())

    def mark_as_current(self, clone: str = "") -> None:
        """Only under the lock."""
        self.write("format", f"{FORMAT} {clone or os.urandom(6).hex()}\n".encode())
        self.read_format()

    @contextmanager
    def lock(self, timeout: float = 60) -> Iterator[None]:
        """Exclude every other writer of every copy of the plan, also where the state is read-only."""
        lock_file = Path(self.file("lock"))
        with ExitStack() as stack:
            if self.check_format() < FORMAT:
                # A writer that cannot make the lock file holds this instead.
                stack.enter_context(self._lock_beside_plan(timeout))
            try:
                if not self._format:
                    self.create()
                stack.enter_context(locked_for_group(lock_file, timeout))
            except OSError as error:
                if error.errno not in _REFUSED:
                    raise
                self.refusal = error
                if lock_file.exists():
                    stack.enter_context(locked(lock_file, timeout, create=False))
            if self.check_format() < FORMAT:
                self.read_format()
            yield

    @contextmanager
    def _lock_beside_plan(self, timeout: float) -> Iterator[None]:
        with ExitStack() as stack:
            if sys.platform != "win32":
                with suppress(OSError):  # Some network file systems lock only what is open for writing.
                    stack.enter_context(locked(Path(self.plan).parent, timeout, create=False))
            yield

    def create(self) -> None:
        make_folder(Path(self.path))
        # The folder ignores itself, in case it lies in a repository later.
        self.overwrite(".gitignore", b"*\n")

    def copy_in(self, checkout: Checkout) -> str:
        places = [os.path.join(checkout.root, *path.split("/")) for path in self.paths]
        return next(filter(os.path.exists, places), places[0]) if places[1:] else places[0]

    def versions(self, revisions: Sequence[str]) -> list[bytes | None]:
        """The plan as git has it at each, or None."""
        assert self.checkout
        files = iter(
            GitReader.of(self.checkout).files([f"{each}:{path}" for each in revisions for path in self.paths])
        )
        at_each = ([next(files) for _ in self.paths] for _ in revisions)
        return [next((data for data in found if data is not None), None) for found in at_each]

    def other_checkouts(self) -> list[Checkout]:
        """Those that can be seen from here."""
        if self.checkout is None:
            return []
        found = {each.name: each for each in other_worktrees(self.checkout) if not is_workspace(each)}
        for name, root in self._remembered().items():
            seen = find_checkout(Path(root)) if name not in (*found, self.checkout_name) else None
            if seen and (seen.name, seen.common_dir) == (name, self.checkout.common_dir):
                found[name] = seen
        return list(found.values())

    def find_checkout(self, name: str) -> Checkout | None:
        if name == self.checkout_name:
            return self.checkout
        return next((each for each in self.other_checkouts() if each.name == name), None)

    def was_removed(self, name: str) -> bool:
        """Whether git has removed a worktree. One that merely cannot be seen may be outside a container."""
        if self.checkout is None or name in ("", self.checkout_name) or name.startswith("jj:"):
            return False
        return not os.path.isdir(os.path.join(self.checkout.common_dir, "worktrees", name))

    def remember_checkout(self) -> None:
        """Under the lock, note where a jj workspace or another checkout that git does not list is."""
        checkout = self.checkout
        if checkout and (not checkout.is_git or (not checkout.name and checkout.common_dir.name != ".git")):
            known = self._remembered()
            if known.get(checkout.name) != str(checkout.root):
                self.write("checkouts.json", json.dumps(known | {checkout.name: str(checkout.root)}).encode())

    def _remembered(self) -> dict[str, str]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self.read("checkouts.json")))
        return {}


def is_workspace(checkout: Checkout | None) -> bool:
    """Whether a run has made this checkout. What happens to its plan is between its agent and that run."""
    return checkout is not None and checkout.name.startswith(WORKSPACE_PREFIX)


def seen_ref(key: str, part: str) -> str:
    """Where what was fetched for a plan is kept: outside the user's branches and remotes."""
    return f"refs/powerplan-seen/{key}/{part}"


def short_hash(text: str) -> str:
    # Folded, since on macOS and Windows plan.md and PLAN.md are one file.
    return blake2s(os.fsencode(text.casefold()), digest_size=6).hexdigest()


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
