"""One check and one landing at a time in a repository, whatever its plan, and first come, first served."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from planwork_core.files import LockTimeout
from powerplan.group_access import locked_for_group, make_folder
from powerplan.workspaces.project import Project


class Turn:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = project.checkout.common_dir / "powerplan"
        self._held = ExitStack()
        self.is_ours = False

    def take(self) -> bool:
        """Without waiting. False too if it is ours already and somebody waits for it."""
        with suppress(LockTimeout), self._locked("waiting.lock", 0):
            self._enter(0)
            return True
        return False

    @contextmanager
    def awaited(self, meanwhile: Callable[[], None]) -> Iterator[None]:
        with ExitStack() as in_line:
            _patiently(lambda: in_line.enter_context(self._locked("waiting.lock", 0.1)), meanwhile)
            _patiently(lambda: self._enter(0.1), meanwhile)
        try:
            yield
        finally:
            self.give_up()

    def give_up(self) -> None:
        self._held.close()
        self.is_ours = False

    def _enter(self, seconds: float) -> None:
        if not self.is_ours:
            lock = self._held.enter_context(self._locked("landing.lock", seconds))
            self._held.enter_context(_shared_with_git(self._project, lock))
            self.is_ours = True

    @contextmanager
    def _locked(self, name: str, seconds: float) -> Iterator[int]:
        make_folder(self._folder)
        with locked_for_group(self._folder / name, seconds) as lock:
            yield lock


@contextmanager
def _shared_with_git(project: Project, lock: int) -> Iterator[None]:
    """If we are killed, a git that moves a branch keeps this lock until it is done."""
    project.locks = (lock,)
    try:
        yield
    finally:
        project.locks = ()
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_UN)  # Also for what a hook has left running.


def _patiently(take: Callable[[], object], meanwhile: Callable[[], None]) -> None:
    while True:
        with suppress(LockTimeout):
            take()
            return
        meanwhile()
