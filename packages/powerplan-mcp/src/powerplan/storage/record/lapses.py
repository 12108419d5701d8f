"""Ending the claims whose time is up, unless their worktrees are still changing."""

from __future__ import annotations

import os
from contextlib import suppress

from planwork_core.discovery import Checkout
from planwork_core.git import Git
from powerplan.storage.outside.seen import has_seen
from powerplan.storage.record.events import Event
from powerplan.storage.record.ledger import events_in
from powerplan.storage.record.view import RecordView

CLOCK_DIFFERENCE = 600
"""How long another clone's claim outlasts its time, in seconds, since that machine's clock is not ours."""
_MOST_FILES = 20


def end_lapsed_claims(record: RecordView) -> None:
    for origin, entry in record.active():
        claim = entry.claim
        if claim is None:
            continue
        if not record.is_in_this_clone(claim):
            margin = CLOCK_DIFFERENCE if claim["seconds"] >= 60 else claim["seconds"] / 2
            if record.now > claim["until"] + margin:
                _lapse(record, origin, claim, [])
        # A copy of a whole clone has its name, but never had the worktrees that were added since.
        elif record.folder.was_removed(claim["checkout"]) and has_seen(record.folder, claim["checkout"]):
            _lapse(record, origin, claim, [])
        elif record.now >= claim["until"]:
            _lapse_if_idle(record, origin, claim)


def _lapse_if_idle(record: RecordView, origin: str, claim: Event) -> None:
    checkout = record.folder.find_checkout(claim["checkout"])
    files = _changed_files(checkout, claim, record.folder.inside) if checkout else []
    if checkout and files and not _has_company(record, claim):
        until = _last_change(checkout, files) + claim["seconds"]
        if until > record.now:
            record.extend(origin, claim, until)
            return
    _lapse(record, origin, claim, files)


def _lapse(record: RecordView, origin: str, claim: Event, files: list[str]) -> None:
    place = {key: claim.get(key) for key in ("clone", "checkout", "where", "branch", "until")}
    record.add_for(
        "lapsed", origin, claim["task"], claim["agent"], of=claim["key"], files=files[:_MOST_FILES], **place
    )


def _changed_files(checkout: Checkout, claim: Event, plan: str) -> list[str]:
    """Since the claim, committed or not. Everyone changes the plan, so that says nothing."""
    if not checkout.is_git:
        return []
    git = Git.of(checkout)
    since = (claim.get("heads") or ["HEAD"])[0]
    tracked = git.attempt("diff-index", "--name-only", "-z", "--end-of-options", since, "--").output
    new = git.attempt("ls-files", "-z", "--others", "--exclude-standard").output
    names = dict.fromkeys(os.fsdecode(name) for name in (tracked + new).split(b"\0") if name)
    return [name for name in names if name != plan and not name.endswith("/")]


def _last_change(checkout: Checkout, files: list[str]) -> float:
    times = [0.0]
    for name in files:
        with suppress(OSError):
            times.append(os.lstat(checkout.root / name).st_mtime)
    return max(times)


def _has_company(record: RecordView, claim: Event) -> bool:
    """Whether the changes in that checkout may be another agent's."""
    if record.caller not in (None, claim["agent"]) and record.is_here(claim):
        return True
    return any(
        event["agent"] not in (None, claim["agent"])
        and (event["clone"], event["checkout"]) == (claim["clone"], claim["checkout"])
        and (event is entry.claim or event["time"] > claim["time"])
        for entry in record.ledger.entries.values()
        for event in events_in(entry)
    )
