"""What each agent has written in this clone since the last check."""

from __future__ import annotations

from itertools import groupby, pairwise
from typing import NamedTuple

from taskman.paths import TRACKING
from taskman.store.clone import Store
from taskman.store.state import Arrival, last_arrival, remember
from taskman.syncing.checkpoint import Recorded
from taskman.vcs.git import REGULAR, Change, Entry
from taskman.vcs.log import Logged, log


class Write(NamedTuple):
    """The sum of one agent's checkpoints in a row."""

    agent: str
    commit: str
    changes: dict[str, Change]


def unchecked_writes(store: Store, head: str, recorded: Recorded) -> list[Write]:
    """Oldest first."""
    if recorded.parent and recorded.parent == store.state["vetted"]:
        writes = [Write(store.author.name, head, dict(recorded.changes))]
    else:
        writes = _from_history(store, head)
    if writes:
        _start_from_both_sides(store, writes[0])
    return writes


def _from_history(store: Store, head: str) -> list[Write]:
    git = store.git
    vetted, tracking = git.resolve(store.state["vetted"] or TRACKING, TRACKING)
    accepted = [commit for commit in (vetted, tracking) if commit]
    since = git.ask("merge-base", head, *accepted) if accepted else None
    if not since:
        return []
    if vetted and since != vetted:
        _note_pull_by_hand(store, vetted, since)
    commits = list(log(git, "--first-parent", "--reverse", f"{since}..{head}", "--"))
    if not commits or commits[0].parents != [since] or any(len(each.parents) > 1 for each in commits):
        return [Write(store.author.name, head, git.changes(since, head))]

    def writer(commit: Logged) -> str:
        return commit.revision.agent if store.is_own_address(commit.email) else store.author.name

    ends = [(agent, list(run)[-1].commit) for agent, run in groupby(commits, writer)]
    return [
        Write(agent, end, git.changes(start, end))
        for (_, start), (agent, end) in pairwise([("", since), *ends])
    ]


def _note_pull_by_hand(store: Store, vetted: str, since: str) -> None:
    """Plain git or jj has moved the files to a commit of the origin's."""
    if not all(store.is_own_address(each.email) for each in log(store.git, f"{vetted}..{since}", "--")):
        for path, (before, after) in store.git.changes(vetted, since).items():
            remember(store.state["arrivals"], path, Arrival(before and before.blob, after and after.blob))


def _start_from_both_sides(store: Store, write: Write) -> None:
    """A conflict was resolved from a text that had the other side's lines too, which no commit holds."""
    if contested := store.state["contested"]:
        files = store.git.files(write.commit)
        for path in contested:
            if both := last_arrival(store.state, path).after:
                write.changes[path] = Change(Entry(REGULAR, both), files.get(path))
        contested.clear()
