"""The MCP server."""

from pathlib import Path
from typing import Annotated

import taskman
from planwork_core import serving
from planwork_core.discovery import Surroundings
from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call, Tool
from taskman import views
from taskman.dispatch import Answer, Request
from taskman.syncing.stale.decide import OnStale

INSTRUCTIONS = (
    "Shared notes that outlive your context. Edit the files in .agent-files/ with your usual tools: "
    "STATUS.md (index), LONGTERM_MEM.md, MEDIUMTERM_MEM.md, tasks/TASK_<slug>.md (copy tasks/_template.md; "
    "log each attempt; move to tasks/_archive/ when done). Call resume at the start and after a context "
    "reset, history_search before retrying an idea, and sync after each meaningful step. Read a file again "
    "after a pull changed it. Every tool takes path, the folder of your project or worktree: pass it if you "
    "work elsewhere than where this server started. file counts from .agent-files/. agent is your name in "
    "history. A revision is an id from a result or a jj revset: @ is now, ID- the one before ID, root() the "
    "beginning."
)

Text = str | None
File = Annotated[str, "Such as STATUS.md"]
Reason = Annotated[str, "What changed and why"]
Agent = Annotated[Text, "Your name"]


def serve(surroundings: Surroundings) -> None:
    serving.serve("taskman", taskman.__version__, INSTRUCTIONS, Tools(surroundings).declared())


class Tools:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def declared(self) -> list[Tool]:
        return [
            Tool(self.resume),
            Tool(self.sync),
            Tool(self.describe),
            Tool(self.snapshot),
            Tool(self.restore),
            Tool(self.history_search, read_only=True, paged=True),
            Tool(self.history_diffs, read_only=True, paged=True),
            Tool(self.history_batch, read_only=True, paged=True),
            Tool(self.init),
            Tool(self.wt),
            Tool(self.wt_list, read_only=True),
            Tool(self.wt_rm, destructive=True),
            Tool(self.wt_prune),
        ]

    def resume(self, call: Call, agent: Agent = None, path: Text = None) -> str:
        """Call first: pulls, then gives status, open tasks, others' changes and what was tried. In every
        tool, path is your project or worktree."""
        return _read(self._request(call, path, agent).resume())

    def sync(
        self,
        call: Call,
        reason: Reason,
        stale: Annotated[OnStale | None, "If you undid others' changes: keep them, or it is meant"] = None,
        agent: Agent = None,
        path: Text = None,
    ) -> str:
        """Checkpoint .agent-files/, merge others' work in and push. On a conflict, edit the named files and
        sync again."""
        return _wrote(self._request(call, path, agent).run(taskman.sync, views.synced, reason, stale))

    def describe(self, call: Call, reason: Reason, agent: Agent = None, path: Text = None) -> str:
        """Checkpoint .agent-files/ locally, under a reason."""
        return _wrote(self._request(call, path, agent).run(taskman.describe, views.checkpoint, reason))

    def snapshot(self, call: Call, agent: Agent = None, path: Text = None) -> str:
        """Cheaply keep the files as they are now, for search and restore."""
        return _wrote(self._request(call, path, agent).run(taskman.snapshot, views.snapshot))

    def restore(self, call: Call, file: File, rev: str, path: Text = None) -> str:
        """Put a file back as it was at rev (ID- is before ID). The replaced text is kept."""
        return _wrote(self._request(call, path).run(taskman.restore, views.restored, file, rev))

    def history_search(
        self,
        call: Call,
        pattern: Annotated[str, "Text in any case, or exact:LINE, glob:LINE, regex:RE"],
        file: Text = None,
        limit: Annotated[int, "Default 20"] = 20,
        path: Text = None,
    ) -> str:
        """Find lines ever added (+) or removed (-), newest first."""
        return _read(self._request(call, path).run(taskman.history_search, views.found, pattern, file, limit))

    def history_diffs(
        self,
        call: Call,
        file: File,
        start: Text = None,
        end: Text = None,
        start_rev: Text = None,
        end_rev: Text = None,
        path: Text = None,
    ) -> str:
        """A file's diffs, newest first, from start (default: first) to end (default: now): ids or jj
        revsets. start_rev, end_rev: aliases."""
        span = _range(start, end, start_rev, end_rev)
        return _read(self._request(call, path).run(taskman.history_diffs, views.diffs, file, *span))

    def history_batch(
        self,
        call: Call,
        file: File,
        start: Text = None,
        end: Text = None,
        start_rev: Text = None,
        end_rev: Text = None,
        path: Text = None,
    ) -> str:
        """Like history_diffs, with each version's whole text."""
        span = _range(start, end, start_rev, end_rev)
        return _read(self._request(call, path).run(taskman.history_batch, views.contents, file, *span))

    def init(
        self, call: Call, origin: Annotated[Text, "Git URL to share by"] = None, path: Text = None
    ) -> str:
        """Create or join .agent-files/. Keeps what is there."""
        return _read(self._request(call, path or self._project()).init(origin))

    def wt(self, call: Call, name: Text = None, path: Text = None) -> str:
        """Make git worktree worktrees/NAME with its own agent files. No name: equip the one at path."""
        return _read(self._request(call, path).worktree(name))

    def wt_list(self, call: Call, path: Text = None) -> str:
        """List worktrees and their sync state."""
        return _read(self._request(call, path).run(taskman.list_worktrees, views.worktrees))

    def wt_rm(self, call: Call, name: str, force: bool = False, path: Text = None) -> str:
        """Sync, then remove a worktree. force drops uncommitted code."""
        return _read(self._request(call, path).run(taskman.remove_worktree, views.removed, name, force))

    def wt_prune(self, call: Call, path: Text = None) -> str:
        """Forget worktrees whose folders are gone."""
        return _read(self._request(call, path).run(taskman.prune_worktrees, views.pruned))

    def _request(self, call: Call, path: Text, agent: Text = None) -> Request:
        return Request(self._surroundings, path, agent, call.cancelled)

    def _project(self) -> str:
        """Where `init` goes without a path. Some clients start a server in the home folder, or in /."""
        here = self._surroundings
        if named := here.named(None):
            return str(named)
        if here.client_project and not here.cwd.is_relative_to(Path(here.client_project).resolve()):
            return here.client_project
        if here.cwd in (Path.home(), here.cwd.parent):
            raise InvalidArgument(f"This server runs in {here.cwd}, not in a project.", "Pass path.")
        return str(here.cwd)


def _read(answer: Answer) -> str:
    return f"{answer.notice}\n{answer.text()}" if answer.notice else answer.text()


def _wrote(answer: Answer) -> str:
    return f"{_read(answer)}\nin {answer.store}"


def _range(start: Text, end: Text, start_rev: Text, end_rev: Text) -> tuple[str, str]:
    for name, one, other in (("start", start, start_rev), ("end", end, end_rev)):
        if one and other and one != other:
            raise InvalidArgument(f"{name} and {name}_rev differ.", "They are one argument; pass either.")
    return start or start_rev or "root()", end or end_rev or "@"
