"""The names that taskman uses on disk. They are UTF-8, whatever the locale."""

import os
import sys
from pathlib import Path

CLONE = ".agent-files"
ORIGIN = ".agent-files.git"
ARCHIVE = "tasks/_archive"
WORKTREES = "worktrees"
PASSING_PREFIX = ".taskman-swap-"
"""Starts the name of a file that is on its way in or out."""
PROJECT_VARIABLE = "TASKMAN_PROJECT"

BRANCH = "refs/heads/main"
TRACKING = "refs/remotes/origin/main"
"""The origin's branch when it was last seen, also by plain git or jj."""
LAST_SYNCED = "refs/synced/main"
"""The same when taskman last saw it, so that a fetch by hand cannot hide a rewind."""
INCOMING = "refs/incoming/main"
"""A remote's branch as it was fetched, before it is known not to have been rewound."""
SNAPSHOTS = "refs/taskman/snapshots"
FOLDED = "refs/taskman/folded"
SPARE_COPIES = "refs/taskman/clones"
REMOVED = "refs/taskman/removed"
OWN_REFS, JJ_REFS = "refs/taskman", "refs/jj/keep"
"""The folders of the refs that keep what is not, or not yet, part of the shared history."""


def relative_path(target: Path, start: Path) -> str:
    """So that the project can be moved. Absolute only across Windows drives."""
    return Path(os.path.relpath(target, start) if target.drive == start.drive else target).as_posix()


def restart_in_utf8_mode_if_needed() -> None:
    """Python fixes the encoding of names and arguments as it starts. On Windows and macOS it is UTF-8."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
