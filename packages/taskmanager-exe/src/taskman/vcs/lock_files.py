"""The lock files that a killed git or jj leaves, and that would stop every later one."""

import os
import time
from contextlib import suppress
from pathlib import Path

ABANDONED_LOCK_SECONDS = 1.5


def clear_abandoned_locks(git_dir: Path, *names: str, seconds: float = ABANDONED_LOCK_SECONDS) -> None:
    """Wait for a live one, which is held for milliseconds, and remove any other."""
    for name in names:
        lock = os.path.join(git_dir, f"{name}.lock")
        with suppress(FileNotFoundError):
            while abs(time.time() - os.stat(lock).st_mtime) < seconds:
                time.sleep(0.005)
            os.unlink(lock)
