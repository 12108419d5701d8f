"""Following a plan's run from another process."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from planwork_core.files import LockTimeout, locked
from powerplan.progress.events import LOCK_NAME, LOG_NAME, parse_run_events
from powerplan.progress.state import RunState
from powerplan.storage.state_folder import StateFolder

_SECONDS_FOR_OTHER_WATCHERS = 0.02
_BYTES_THAT_TELL_RUNS_APART = 200


class RunWatcher:
    """It reads only what is new, since the log of a night has many megabytes."""

    def __init__(self) -> None:
        self._state, self._beginning, self._offset = RunState(), b"", 0

    def look(self, folder: StateFolder) -> RunState | None:
        """The run that is going on, else the last one, if there was one."""
        with ExitStack() as stack:
            # While we have the lock no run can start or end, so one without an end has died.
            is_alive = _is_held(Path(folder.file(LOCK_NAME)), stack)
            beginning = folder.read(LOG_NAME, most=_BYTES_THAT_TELL_RUNS_APART)
            if not beginning.startswith(self._beginning):
                self._state, self._offset = RunState(), 0
            data = folder.read(LOG_NAME, self._offset)
        data = data[: data.rfind(b"\n") + 1]
        self._beginning, self._offset = beginning, self._offset + len(data)
        for event in parse_run_events(data):
            self._state.apply(event)
        self._state.has_died = not is_alive
        return self._state if self._state.started else None


def _is_held(lock: Path, stack: ExitStack) -> bool:
    try:
        stack.enter_context(locked(lock, _SECONDS_FOR_OTHER_WATCHERS, create=False))
    except LockTimeout:
        return True
    except FileNotFoundError:
        pass
    return False
