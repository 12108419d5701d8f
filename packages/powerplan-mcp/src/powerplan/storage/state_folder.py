"""Where a plan's local state is, and which other copies of the plan share it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2s
from pathlib import Path

from planwork_core.discovery import find_checkout
from planwork_core.files import locked, replace_file
from powerplan.errors import UnusableState

FORMAT = 1


class StateFolder:
    """Looked up afresh for each call: `git init` moves it, and all processes must agree on the lock."""

    def __init__(self, plan: Path) -> None:
        self._plan = plan
        self._checkout = checkout = find_checkout(plan.parent)
        if checkout:
            self._inside = str(plan)[len(str(checkout.root)) :].lstrip(os.sep).replace(os.sep, "/")
            home = os.path.join(checkout.common_dir, "powerplan")
        else:
            self._inside, home = plan.name, os.path.join(plan.parent, ".powerplan")
        # Folded, since on macOS and Windows plan.md and PLAN.md are one file.
        key = blake2s(os.fsencode(self._inside.casefold()), digest_size=6).hexdigest()
        self.path = os.path.join(home, key)

    @property
    def is_shared(self) -> bool:
        """Whether other worktrees can have copies of the plan."""
        return self._checkout is not None

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def read(self, name: str) -> bytes:
        """A file's bytes; none if it is not there."""
        try:
            with open(self.file(name), "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return b""

    def write(self, name: str, data: bytes) -> None:
        """Only under the lock."""
        replace_file(Path(self.file(name)), data, staging=self.staging, new_mode=self.mode)

    def append(self, name: str, lines: list[bytes], limit: int) -> None:
        """Only under the lock. Past `limit` bytes the older half goes.

        Not synced, since the plan is the record. The newline goes first, so a torn line harms no other.
        """
        mode = self.mode
        with open(self.file(name), "ab", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(b"\n" + b"\n".join(lines))
            size = file.tell()
        if size > limit:
            recent = self.read(name)[-limit // 2 :]
            self.write(name, recent[recent.find(b"\n") :])

    @property
    def staging(self) -> Path:
        return Path(self.file("staged"))

    @property
    def mode(self) -> int:
        """The journal and the backups quote the plan, so they are no more open than it is."""
        return os.stat(self._plan).st_mode & 0o666 | 0o600 if os.path.exists(self._plan) else 0o666

    def check_format(self) -> bool:
        """Whether there is any state. Refuses that of a newer version."""
        written = self.read("format").strip()
        if written and not (written.isdigit() and int(written) <= FORMAT):
            raise UnusableState(
                f"The local state in {self.path} has format {written[:20].decode(errors='replace')}, "
                f"from a newer powerplan; this one knows {FORMAT}.",
                "Upgrade powerplan. Deleting that folder works too, and loses only claims and undo.",
            )
        return bool(written)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude every other writer of every copy of the plan."""
        is_new = not self.check_format()
        if is_new:
            os.makedirs(self.path, exist_ok=True)
        with locked(Path(self.file("lock"))):
            if is_new and not self.check_format():
                # The folder ignores itself, in case it lies in a repository later.
                self.write(".gitignore", b"*\n")
                self.write("format", b"%d\n" % FORMAT)
            yield

    def other_copies(self) -> list[str]:
        """Where the plan would be in each of the repository's other worktrees."""
        if self._checkout is None:
            return []
        common = str(self._checkout.common_dir)
        roots = [os.path.dirname(common)] if os.path.basename(common) == ".git" else []
        with suppress(OSError), os.scandir(os.path.join(common, "worktrees")) as worktrees:
            for worktree in worktrees:
                with suppress(OSError):
                    pointer = os.fsdecode(Path(worktree.path, "gitdir").read_bytes().strip())
                    roots.append(os.path.dirname(os.path.realpath(os.path.join(worktree.path, pointer))))
        own = str(self._checkout.root)
        return sorted(os.path.normpath(os.path.join(root, self._inside)) for root in roots if root != own)
