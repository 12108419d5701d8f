"""Results as the text that both the command line and the server give."""

from __future__ import annotations

from functools import partial

import taskman
from planwork_core.wording import clipped, listed

_some = partial(listed, most=10)
_short = partial(clipped, width=201)
"""What the agent wrote itself must not crowd the outcome out of a reply."""


def initialised(result: taskman.Initialised) -> str:
    ignored = [f"ignored by: {result.ignored_by}"] if result.ignored_by else []
    return "\n".join(
        [f"{result.outcome}: {result.store}", f"origin: {result.origin}", *ignored, *result.notes]
    )


def checkpoint(result: taskman.Checkpoint) -> str:
    lines = _described(result) or ["nothing to describe: no file has changed since the last checkpoint"]
    return "\n".join([*lines, *_files(result.new, result.held)])


def synced(result: taskman.Synced) -> str:
    pulled = f"{_some(result.pulled)} (read again before editing)" if result.pulled else "nothing new"
    return "\n".join(
        [
            *_described(result.checkpoint),
            *_others_lines(result),
            f"pulled: {pulled}",
            f"pushed: {'yes' if result.pushed else 'nothing new'}",
        ]
    )


def _described(result: taskman.Checkpoint) -> list[str]:
    return [f"described {result.rev}: {_short(result.reason)}"] if result.rev else []


def _others_lines(result: taskman.Synced) -> list[str]:
    """Also the new files: all that someone may need to act on."""
    from taskman.syncing.stale.notices import listing

    lines = _files(result.new, result.checkpoint.held)
    if result.clashes:
        lines.append(f"kept both sides of a clash in: {_some(result.clashes)}")
    if result.restored:
        lines.append(f'brought back: {_some(result.restored)} (to delete one, sync with stale="meant")')
    if result.kept:
        lines += listing(result.kept, "put back lines that an overwrite of {} had dropped:")
        if result.others_here:
            lines.append(
                f"This folder is shared with {_some(result.others_here)}, so your own lines count too."
            )
        lines.append("Read the file again. To remove one of these after all, name it in remember's replaces.")
    return lines + listing(result.removed, "removed from {}:")


def _files(new: list[str], held: list[str]) -> list[str]:
    lines = [f"new: {_some(new)}"] if new else []
    if held:
        lines.append(
            f"held back as secret or ignored: {_some(held)} (!NAME in .agent-files/.gitignore shares one)"
        )
    return lines


def remembered(result: taskman.Remembered) -> str:
    place = result.file + (f", under {_short(result.heading)}" if result.heading else "")
    if result.added == result.removed:
        return f"already in {place}"
    signed = (
        f"  {sign}{_short(line)}" for sign, line in (("-", result.removed), ("+", result.added)) if line
    )
    return "\n".join([f"{place} (sync shares it):", *signed])


def snapshot(result: taskman.Snapshot) -> str:
    return f"snapshot {result.rev}" if result.recorded else f"unchanged since {result.rev}"


def restored(result: taskman.Restored) -> str:
    if not result.changed:
        return f"{result.file} is already as at {result.rev}"
    from taskman.syncing.stale.notices import Undone, listing

    outcome = f"restored {result.file} from {result.rev}; what it replaced is in {result.previous}"
    return "\n".join([outcome, *listing([Undone(result.file, result.removed)], "that removed from {}:")])


def diffs(results: list[taskman.Diff]) -> str:
    parts = (f"=== {revision.rev} ===\n{_byline(revision)}\n{diff}" for revision, diff in results)
    return "\n".join(parts) or "no changes in that range"


def contents(results: list[taskman.Content]) -> str:
    parts = (
        f"=== {revision.rev} ===\n" + ("(no such file here)" if text is None else text.removesuffix("\n"))
        for revision, text in results
    )
    return "\n".join(parts) or "no versions in that range"


def found(result: taskman.Found) -> str:
    lines = []
    for revision, file, matching in result.hits:
        place = f"[{file}] (not pulled yet)" if revision.rev in result.unpulled else f"[{file}]"
        lines += [f"{revision.rev} {_byline(revision)} {place}", *(f"  {line}" for line in matching)]
    if result.more:
        lines.append("There are older hits; raise limit.")
    return "\n".join(_gap(result.unsearched) + (lines or ["no matches"]))


def recalled(result: taskman.Recalled) -> str:
    """The passages come first, so that the first line is the best."""
    lines = [each.line() for each in result.passages] or ["no matches"]
    if result.passed_over:
        lines.append(f"Passed over, as binary (UTF-16 is) or above 2 MB: {_some(result.passed_over)}")
    return "\n".join(lines + _gap(result.unsearched))


def _gap(origin: str | None) -> list[str]:
    return [f"Not searched: what reached {origin} since this clone's last sync or resume."] if origin else []


def brief(result: taskman.Brief) -> str:
    from taskman.brief.resume import SECTIONS

    lines: list[str] = []
    for name, section in result._asdict().items():
        lines += [f"## {title}", *section] if (title := SECTIONS[name].title) and section else section
    return "\n".join(lines)


def worktree(result: taskman.WorktreeStatus) -> str:
    branch = f"branch {result.branch or 'none'}"
    if result.commits_behind:
        branch += f", {result.commits_behind} behind the main checkout"
    line = f"{result.name}: {result.path} ({branch}; agent files: {result.state})"
    if result.uncommitted_plans:
        plans = _some(result.uncommitted_plans)
        return f"{line}\nwarning: it lacks the uncommitted changes to {plans}. Commit them, and merge there."
    return line


def worktrees(results: list[taskman.WorktreeStatus]) -> str:
    return "\n".join(map(worktree, results)) or "no worktrees: the project is not a git repository"


def removed(result: taskman.Removed) -> str:
    fate = (
        f"agent files that the origin lacks are in {result.saved}" if result.saved else "nothing was unsynced"
    )
    lines = [f"removed {result.path}; {fate}"]
    if result.unmerged:
        lines.append(f"Its commits are not merged yet: git merge {result.unmerged}")
    return "\n".join(lines + _others_lines(result.synced) if result.synced else lines)


def pruned(names: list[str]) -> str:
    return f"pruned: {', '.join(names) or 'nothing'}"


def plain(value: object) -> object:
    """A result in the types that JSON has."""
    if hasattr(value, "_asdict"):
        return {name: plain(each) for name, each in value._asdict().items()}
    return [plain(each) for each in value] if isinstance(value, list) else value


def _byline(revision: taskman.Revision) -> str:
    return f"{revision.time} {revision.agent}: {' '.join(revision.reason.split()) or '(snapshot)'}"
