"""Ending the claims whose time is up, unless their worktrees are still changing."""

from __future__ import annotations

import os
from contextlib import suppress

from planwork_core.discovery import Checkout
from planwork_core.errors import GitProblem
from planwork_core.git import GitReader
from powerplan.storage.outside.last_version import has_last_version
from powerplan.storage.record.events import Basics, Claim, Lapse, place_of
from powerplan.storage.record.view import RecordView

CLOCK_DIFFERENCE = 600
"""How long another clone's claim outlasts its time, in seconds, since that machine's clock is not ours."""
_MOST_FILES = 20


def end_lapsed_claims(record: RecordView, caller: str | None) -> None:
    for _, entry in record.active():
        claim = entry.claim
        if claim is None:
            continue
        if not record.is_in_this_clone(claim):
            margin = CLOCK_DIFFERENCE if claim.seconds >= 60 else claim.seconds / 2
            if record.now > claim.until + margin:
                _lapse(record, claim, [])
        # A copy of a whole clone has its name, but never had the worktrees that were added since.
        elif record.folder.was_removed(claim.checkout) and has_last_version(record.folder, claim.checkout):
            _lapse(record, claim, [])
        elif record.now >= claim.until:
            _lapse_if_idle(record, claim, caller)


def _lapse_if_idle(record: RecordView, claim: Claim, caller: str | None) -> None:
    checkout = record.folder.find_checkout(claim.checkout)
    # Everyone changes the plan, so that says nothing.
    files = [name for name in _changed_files(checkout, claim) if name not in record.folder.paths]
    if checkout and files and not _has_company(record, claim, caller):
        until = _last_change(checkout, files) + claim.seconds
        if until > record.now:
            record.extend(claim, until)
            return
    _lapse(record, claim, files)


def _lapse(record: RecordView, claim: Claim, files: list[str]) -> None:
    basics: Basics = {**record.about_key(claim.name, claim.task, claim.agent), **place_of(claim)}
    record.add(Lapse(**basics, of=claim.key, until=claim.until, files=files[:_MOST_FILES]))


def _changed_files(checkout: Checkout | None, claim: Claim) -> list[str]:
    """The files that have changed since the claim, committed or not."""
    if not (checkout and checkout.is_git):
        return []
    git, names = GitReader.of(checkout), []
    # Where git cannot tell, as in another user's worktree, the claim's own time decides.
    with suppress(GitProblem):
        names += git.fields("ls-files", "-z", "--others", "--exclude-standard")
        since = claim.heads[0] if claim.heads else "HEAD"
        names = git.fields("diff-index", "--name-only", "-z", "--end-of-options", since, "--") + names
    return [name for name in dict.fromkeys(names) if not name.endswith("/")]


def _last_change(checkout: Checkout, files: list[str]) -> float:
    times = [0.0]
    for name in files:
        with suppress(OSError):
            times.append(os.lstat(checkout.root / name).st_mtime)
    return max(times)


def _has_company(record: RecordView, claim: Claim, caller: str | None) -> bool:
    """Whether the changes in that checkout may be another agent's."""
    if caller not in (None, claim.agent) and record.is_here(claim):
        return True
    return any(
        event.agent not in (None, claim.agent)
        and (event.clone, event.checkout) == (claim.clone, claim.checkout)
        and (event is entry.claim or event.time > claim.time)
        for entry in record.ledger.entries.values()
        for event in entry.events()
    )
