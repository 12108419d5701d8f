"""Where a drafting agent works."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from planwork_core.files import LockTimeout, locked
from planwork_core.git import clean_environment
from planwork_core.git.refs import head_of
from powerplan.errors import Claimed
from powerplan.workspaces.project import Project
from powerplan.workspaces.workspace import Workspace


@contextmanager
def workspace_to_read(project: Project) -> Iterator[tuple[Path, dict[str, str]]]:
    """A folder with the last commit's files, if there is one, and its variables. Nothing is installed."""
    with ExitStack() as stack:
        if commit := head_of(project.checkout).commit:
            workspace = Workspace(project, "draft")
            try:
                stack.enter_context(locked(workspace.root.with_name("draft.lock"), 1))
            except LockTimeout:
                raise Claimed("Another draft is under way in this repository.", "Wait for it.") from None
            stack.callback(workspace.remove)
            workspace.load(commit)
            yield workspace.root, workspace.environment()
        else:
            root = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
            yield Path(root), clean_environment() | {"PWD": root, "POWERPLAN_ROOT": str(project.root)}
