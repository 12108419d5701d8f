"""Each operation, declared once. The server's tools and the commands are derived from these functions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, TypeVarTuple

import taskman
from planwork_core.agents import agent_id
from planwork_core.discovery import Surroundings
from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call, Parameter, Tool
from taskman import views
from taskman.errors import OnRewound, OnSecret, OnStale
from taskman.paths import CLONE

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
Text = str | None
File = Annotated[str, "Such as STATUS.md"]
Reason = Annotated[str, "What changed and why"]


class WordedResult(NamedTuple):
    result: Any
    view: Callable[[Any], str]
    store: Path | None = None
    notice: str | None = None

    def as_json(self) -> dict[str, object]:
        plain = views.plain(self.result)
        where = {name: value for name, value in (("store", self.store), ("notice", self.notice)) if value}
        return {"success": True, **(plain if isinstance(plain, dict) else {"items": plain}), **where}


class Invocation(NamedTuple):
    """Where a call comes from, and from whom."""

    surroundings: Surroundings
    call: Call | None

    def store(self) -> "taskman.Store":
        return taskman.Store.find(self.surroundings, self.call)

    def folder(self) -> Path:
        """For the operations that make a store."""
        return self.surroundings.named(None) or self.surroundings.folder_for_new(CLONE)

    def run(
        self,
        operation: Callable[["taskman.Store", *Arguments], Result],
        view: Callable[[Result], str],
        *arguments: *Arguments,
    ) -> WordedResult:
        store = self.store()
        return WordedResult(operation(store, *arguments), view, store.root, store.notice)


def resume(request: Invocation, task: Annotated[Text, "Lead with this task"] = None) -> WordedResult:
    """Pull, then give status, open tasks, others' changes and what was tried. Call first. In every tool,
    agent is your name and path your project or worktree."""
    # The brief has the notice and the store's name inside its 4 KB.
    return WordedResult(taskman.resume(request.store(), task), views.brief)


def sync(
    request: Invocation,
    reason: Reason,
    stale: OnStale | None = None,
    rewound: OnRewound | None = None,
    secret: OnSecret | None = None,
    keep_both: bool = False,
) -> WordedResult:
    """Checkpoint .agent-files/, merge others' work in and push. Give the other arguments only if a
    refusal asks."""
    return request.run(
        partial(taskman.sync, keep_both=keep_both), views.synced, reason, stale, rewound, secret
    )


def remember(
    request: Invocation,
    text: Annotated[str, "Empty to remove"] = "",
    file: Annotated[Text, "Default MEDIUMTERM_MEM.md"] = None,
    section: Text = None,
    replaces: Annotated[Text, "The whole old line"] = None,
) -> WordedResult:
    """Add, replace or remove one line, safely beside other agents. Then sync."""
    return request.run(taskman.remember, views.remembered, text, file, section, replaces)


def describe(request: Invocation, reason: Reason) -> WordedResult:
    """Checkpoint .agent-files/ locally, under a reason."""
    return request.run(taskman.describe, views.checkpoint, reason)


def snapshot(request: Invocation) -> WordedResult:
    """Cheaply keep the files as they are now, for search and restore."""
    return request.run(taskman.snapshot, views.snapshot)


def restore(request: Invocation, file: File, rev: str) -> WordedResult:
    """Put a file back as it was at rev (ID- is before ID). The replaced text is kept."""
    return request.run(taskman.restore, views.restored, file, rev)


def recall(request: Invocation, query: str, limit: int | None = None) -> WordedResult:
    """Find the notes, also archived or deleted, most relevant to a few words. Use before retrying an idea."""
    return request.run(taskman.recall, views.recalled, query, limit)


def history_search(
    request: Invocation,
    pattern: Annotated[str, "Text in any case, or exact:LINE, glob:LINE, regex:RE"],
    file: Text = None,
    limit: int = 20,
) -> WordedResult:
    """Find lines ever added (+) or removed (-), newest first."""
    return request.run(taskman.history_search, views.found, pattern, file, limit)


def history_diffs(
    request: Invocation,
    file: File,
    start: Text = None,
    end: Text = None,
    start_rev: Text = None,
    end_rev: Text = None,
) -> WordedResult:
    """Show a file's diffs, newest first. From start (default: first) to end (default: now): ids or
    revsets. start_rev, end_rev: aliases."""
    return request.run(taskman.history_diffs, views.diffs, file, *_range(start, end, start_rev, end_rev))


def history_batch(
    request: Invocation,
    file: File,
    start: Text = None,
    end: Text = None,
    start_rev: Text = None,
    end_rev: Text = None,
) -> WordedResult:
    """Like history_diffs, with each version's whole text."""
    return request.run(taskman.history_batch, views.contents, file, *_range(start, end, start_rev, end_rev))


def init(request: Invocation, origin: Annotated[Text, "Git URL to share by"] = None) -> WordedResult:
    """Create or join .agent-files/. Keeps what is there."""
    result = taskman.init(request.folder(), origin, request.surroundings.agent, call=request.call)
    return WordedResult(result, views.initialised)


def wt(request: Invocation, name: Text = None) -> WordedResult:
    """Make git worktree worktrees/NAME with its own agent files. No name: equip the one at path."""
    if name is not None:
        return request.run(taskman.add_worktree, views.worktree, name)
    result = taskman.equip_worktree(request.folder(), request.surroundings.agent, call=request.call)
    return WordedResult(result, views.worktree)


def wt_list(request: Invocation) -> WordedResult:
    """List worktrees and their sync state."""
    return request.run(taskman.list_worktrees, views.worktrees)


def wt_rm(request: Invocation, name: str, force: bool = False) -> WordedResult:
    """Sync, then remove a worktree. force drops uncommitted code."""
    return request.run(taskman.remove_worktree, views.removed, name, force)


def wt_prune(request: Invocation) -> WordedResult:
    """Forget worktrees whose folders are gone."""
    return request.run(taskman.prune_worktrees, views.pruned)


def _range(start: Text, end: Text, start_rev: Text, end_rev: Text) -> tuple[str, str]:
    for name, one, other in (("start", start, start_rev), ("end", end, end_rev)):
        if one and other and one != other:
            raise InvalidArgument(f"{name} and {name}_rev differ.", "They are one argument; pass either.")
    return start or start_rev or "root()", end or end_rev or "@"


def call_operation(
    tool: Tool, surroundings: Surroundings, arguments: dict[str, Any], call: Call | None = None
) -> WordedResult:
    own = dict(arguments)
    path, agent = own.pop("path", None) or "", agent_id(own.pop("agent", None), surroundings.agent)
    here = surroundings._replace(setting=path if path.strip() else surroundings.setting, agent=agent)
    answer: WordedResult = tool.function(Invocation(here, call), **own)
    return answer


_WHO_AND_WHERE = (Parameter("agent", Text, None), Parameter("path", Text, None))

OPERATIONS = tuple(
    tool._replace(shared=_WHO_AND_WHERE)
    for tool in (
        Tool(resume),
        Tool(sync),
        Tool(remember),
        Tool(describe),
        Tool(snapshot),
        Tool(restore),
        Tool(recall, read_only=True, paged=True),
        Tool(history_search, read_only=True, paged=True),
        Tool(history_diffs, read_only=True, paged=True),
        Tool(history_batch, read_only=True, paged=True),
        Tool(init),
        Tool(wt),
        Tool(wt_list, read_only=True),
        Tool(wt_rm, destructive=True),
        Tool(wt_prune),
    )
)
