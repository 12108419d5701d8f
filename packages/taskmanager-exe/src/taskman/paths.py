"""The names that taskman uses on disk."""

CLONE = ".agent-files"
ORIGIN = ".agent-files.git"
ARCHIVE = "tasks/_archive"
WORKTREES = "worktrees"
PROJECT_VARIABLE = "TASKMAN_PROJECT"

BRANCH = "refs/heads/main"
TRACKING = "refs/remotes/origin/main"
"""The origin's branch when it was last seen."""
SNAPSHOTS = "refs/taskman/snapshots"
FOLDED = "refs/taskman/folded"
