"""What was written in this clone since the last check, version by version. Snapshots are versions too."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from taskman.paths import TRACKING
from taskman.store.clone import Store
from taskman.store.renames import renames
from taskman.store.snapshots import Authorship, Replacement
from taskman.store.state import UNKNOWN, FileArrival, last_arrival, note_arrival
from taskman.syncing.checkpoint import Recorded
from taskman.vcs.log import Logged, log
from taskman.vcs.repository import REGULAR, FileChange, TreeEntry


class Write(NamedTuple):
    """One change to one file."""

    path: str
    """Where the file is now."""
    change: FileChange
    agent: str
    """Who recorded it."""
    writer: str | None
    replacements: list[Replacement]
    is_exact: bool


class Unchecked(NamedTuple):
    writes: list[Write]
    """Oldest first."""
    changes: dict[str, FileChange]
    """What they add up to. A renamed file is under its new path."""


class _Recording(NamedTuple):
    """A checkpoint or a snapshot."""

    commit: str
    agent: str
    authorship: Authorship


def unchecked_writes(store: Store, head: str, recorded: Recorded) -> Unchecked:
    git, state = store.git, store.state
    by_caller = _Recording(head, store.author.name, Authorship(store.author.name))
    has_snapshots = state.vetted_snapshots not in (recorded.snapshots, UNKNOWN)
    if recorded.parent and recorded.parent == state.vetted and not has_snapshots:
        changes, steps = dict(recorded.changes), [(by_caller, recorded.changes)]
    elif since := _last_checked(store, head, recorded.parent):
        chain = recorded.snapshots if has_snapshots else ""
        recordings = [*_recordings(store, since, head, chain), by_caller]
        commits = [since, *(each.commit for each in recordings)]
        changes, *each_change = git.changes_of([(since, head), *pairwise(commits)])
        steps = list(zip(recordings, each_change, strict=True))
    else:
        return Unchecked([], {})
    new_paths = _follow_renames(store, changes)
    latest = {path: changes[path].before for path in new_paths.values()}
    if contested := state.contested:
        # A conflict is resolved from a text that has the other side's lines too, which no commit holds.
        files = git.files(head)
        latest |= {
            path: TreeEntry(REGULAR, both) for path in contested if (both := last_arrival(state, path).after)
        }
        steps.append((by_caller, {path: FileChange(files.get(path), files.get(path)) for path in contested}))
        contested.clear()
    writes = []
    for (_, agent, (writer, replacements, exact_file)), step in steps:
        for recorded_path, (before, after) in step.items():
            path = new_paths.get(recorded_path, recorded_path)
            change = FileChange(latest.get(path, before), after)
            if change.before != after and (after or path == recorded_path):
                named = [Replacement(*each) for each in replacements if each[0] == recorded_path]
                writes.append(Write(path, change, agent, writer, named, exact_file == recorded_path))
                latest[path] = after
    return Unchecked(writes, changes)


def _follow_renames(store: Store, changes: dict[str, FileChange]) -> dict[str, str]:
    """Make one change of each deletion and addition that belong together. Gives the old paths' new ones."""
    arrivals, found = store.state.arrivals, renames(store, changes)
    for path, old_path in found.items():
        before = changes.pop(old_path).before
        changes[path] = FileChange(before, changes[path].after)
        arrivals[path] = arrivals.pop(old_path, [])
        arrivals[old_path] = [FileArrival(before and before.blob, None, by=store.author.name)]
    return {old_path: path for path, old_path in found.items()}


def _last_checked(store: Store, head: str, parent: str | None) -> str | None:
    git = store.git
    if store.state.vetted in (head, parent or head):
        return store.state.vetted
    vetted, tracking = git.resolve(store.state.vetted or TRACKING, TRACKING)
    accepted = [commit for commit in (vetted, tracking) if commit]
    since = git.ask("merge-base", head, *accepted) if accepted else None
    if since and vetted and since != vetted:
        _note_pull_by_hand(store, vetted, since)
    return since


def _recordings(store: Store, since: str, head: str, chain: str) -> Iterator[_Recording]:
    """In the order in which they were made. Each snapshot follows the checkpoint that it stands on."""
    tips = filter(None, (head, chain))
    checked = filter(None, (since, chain and store.state.vetted_snapshots))
    commits = {
        each.commit: each for each in log(store.git, "--ignore-missing", *tips, "--not", *checked, "--")
    }
    snapshots: dict[str, list[_Recording]] = defaultdict(list)
    while (link := commits.get(chain)) and (taken := commits.get(link.parents[0])) and taken.parents:
        message = link.revision.reason
        authorship = Authorship(*json.loads(message)) if message else Authorship(taken.revision.agent)
        snapshots[taken.parents[0]].insert(0, _Recording(taken.commit, taken.revision.agent, authorship))
        chain = link.parents[-1] if link.parents[-1] != taken.parents[0] else ""
    checkpoints: list[Logged] = []
    while (checkpoint := commits.get(head)) and checkpoint.parents:
        checkpoints.insert(0, checkpoint)
        head = checkpoint.parents[0]
    has_merges = any(len(each.parents) > 1 for each in checkpoints)
    if has_merges or (checkpoints and checkpoints[0].parents != [since]):
        return  # Plain git or jj has merged or rewritten them, so only their sum can be judged.
    yield from snapshots[since]
    for each in checkpoints:
        agent = each.revision.agent if store.is_own_address(each.email) else store.author.name
        yield _Recording(each.commit, agent, Authorship(agent))
        yield from snapshots[each.commit]


def _note_pull_by_hand(store: Store, vetted: str, since: str) -> None:
    """Plain git or jj has moved the files to a commit of the origin's."""
    if not all(store.is_own_address(each.email) for each in log(store.git, f"{vetted}..{since}", "--")):
        for path, (before, after) in store.git.changes(vetted, since).items():
            note_arrival(
                store.state.arrivals, path, FileArrival(before and before.blob, after and after.blob)
            )
