"""Results as the text that both the command line and the server give."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from taskman.brief.resume import Brief
    from taskman.history.file import Content, Diff, Restored
    from taskman.history.search import Found
    from taskman.store.snapshots import Snapshot
    from taskman.syncing.checkpoint import Checkpoint
    from taskman.syncing.protocol import Synced
    from taskman.vcs.log import Revision
    from taskman.worktrees.init import Initialised
    from taskman.worktrees.manage import Worktree
    from taskman.worktrees.remove import Removed

_LISTED = 10
_ECHOED_CHARACTERS = 200


def initialised(result: Initialised) -> str:
    ignored = [f"ignored by: {result.ignored_by}"] if result.ignored_by else []
    return "\n".join(
        [f"{result.outcome}: {result.store}", f"origin: {result.origin}", *ignored, *result.notes]
    )


def checkpoint(result: Checkpoint) -> str:
    if result.rev is None:
        return "nothing to describe: no file has changed since the last checkpoint"
    return f"described {result.rev}: {_short(result.reason)}"


def synced(result: Synced) -> str:
    lines = [checkpoint(result.checkpoint)] if result.checkpoint.rev else []
    for undone in result.kept:
        lines += [f"kept others' lines that your version of {undone.file} had dropped:", undone.shown]
    if result.kept:
        lines.append('If you meant that, edit again and sync with stale="meant" (--stale meant).')
    for undone in result.removed:
        deleted = "".join(line[1:] for line in undone.lines)
        lines.append(
            f"you deleted this line, which a pull had just brought to {undone.file}: {_short(deleted)}"
        )
    pulled = f"{_some(result.pulled)} (read again before editing)" if result.pulled else "nothing new"
    return "\n".join([*lines, f"pulled: {pulled}", f"pushed: {'yes' if result.pushed else 'nothing new'}"])


def snapshot(result: Snapshot) -> str:
    return f"snapshot {result.rev}" if result.recorded else f"unchanged since {result.rev}"


def restored(result: Restored) -> str:
    if not result.changed:
        return f"{result.file} is already as at {result.rev}"
    return f"restored {result.file} from {result.rev}; what it replaced is in {result.previous}"


def diffs(results: list[Diff]) -> str:
    parts = (f"=== {revision.rev} ===\n{_byline(revision)}\n{diff}" for revision, diff in results)
    return "\n".join(parts) or "no changes in that range"


def contents(results: list[Content]) -> str:
    parts = (
        f"=== {revision.rev} ===\n" + ("(no such file here)" if text is None else text.removesuffix("\n"))
        for revision, text in results
    )
    return "\n".join(parts) or "no versions in that range"


def found(result: Found) -> str:
    lines = []
    for revision, file, matching in result.hits:
        place = f"[{file}] (not pulled yet)" if revision.rev in result.unpulled else f"[{file}]"
        lines += [f"{revision.rev} {_byline(revision)} {place}", *(f"  {line}" for line in matching)]
    if result.more:
        lines.append("There are older hits; raise limit.")
    text = "\n".join(lines) or "no matches"
    if result.unsearched:
        return (
            f"Not searched: what reached {result.unsearched} since this clone's last sync or resume.\n{text}"
        )
    return text


def brief(result: Brief) -> str:
    titles = ("Status", "Open tasks", "Changed by others, newest first", "Already tried")
    lines = list(result.notes)
    for title, section in zip(titles, result[1:], strict=True):
        if section:
            lines += [f"## {title}", *section]
    return "\n".join(lines)


def worktree(result: Worktree) -> str:
    return f"{result.name}: {result.path} (branch {result.branch or 'none'}; agent files: {result.state})"


def worktrees(results: list[Worktree]) -> str:
    return "\n".join(map(worktree, results)) or "no worktrees: the project is not a git repository"


def removed(result: Removed) -> str:
    fate = (
        f"agent files that the origin lacks are in {result.saved}" if result.saved else "nothing was unsynced"
    )
    code = f"\nIts commits are not merged yet: git merge {result.unmerged}" if result.unmerged else ""
    return f"removed {result.path}; {fate}{code}"


def pruned(names: list[str]) -> str:
    return f"pruned: {', '.join(names) or 'nothing'}"


def plain(value: object) -> object:
    """A result in the types that JSON has."""
    if hasattr(value, "_asdict"):
        return {name: plain(each) for name, each in value._asdict().items()}
    return [plain(each) for each in value] if isinstance(value, list) else value


def _byline(revision: Revision) -> str:
    return f"{revision.time} {revision.agent}: {' '.join(revision.reason.split()) or '(snapshot)'}"


def _short(text: str) -> str:
    """What the agent wrote itself must not crowd the outcome out of a reply."""
    return f"{text[:_ECHOED_CHARACTERS]}…" if len(text) > _ECHOED_CHARACTERS else text


def _some(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")
