"""Deciding about stale overwrites before they can spread: mend them, let them pass, or stop and ask."""

from __future__ import annotations

from collections import Counter
from os.path import basename

from taskman.errors import OnStale, StaleOverwrite
from taskman.store.clone import Store
from taskman.store.journal import Journal
from taskman.store.starter_files import STARTERS
from taskman.store.state import Arrival, note_arrival
from taskman.syncing.checkpoint import Recorded
from taskman.syncing.stale.find import Finding, Inquiry, guarded_lines
from taskman.syncing.stale.judge import Verdict
from taskman.syncing.stale.notices import listing, signed
from taskman.syncing.stale.repairs import Repairs
from taskman.syncing.stale.writes import Unchecked, Write, unchecked_writes

_STARTER_LINES = {line for text in STARTERS.values() for line in text.encode().splitlines()}
_ANSWERS = (
    'Sync again with stale="meant" (--stale meant) to publish the files as they are, '
    'or with stale="keep" (--stale keep) to get theirs back.'
)


def vet(store: Store, journal: Journal, head: str, recorded: Recorded, stale: OnStale | None) -> str:
    """Put others' lines back into the files that dropped them, or stop where that may be wrong.

    Gives the new HEAD. What the reply must say is left in the state.
    """
    state, unchecked = store.state, unchecked_writes(store, head, recorded)
    inquiry, repairs = Inquiry(store, unchecked), Repairs(store, head)
    findings = []
    for write in unchecked.writes:
        finding = inquiry.finding(write)
        is_meant = write.authorship.exact_file or (stale == "meant" and _may_answer_for(store, write))
        findings.append(_taken_as_meant(finding) if is_meant else finding)
        _note_arrival(store, write)
    is_wipe = stale != "meant" and _empties_the_store(store, head, unchecked, inquiry)
    for finding in reversed(findings):
        repairs.mend(finding, is_wipe=is_wipe)
    if repairs.is_doubtful and stale != "keep":
        store.roll_back()
        state["asked"] = store.author.name
        store.save()
        raise _refusal(repairs, is_wipe)
    if stale != "meant":
        repairs.redo_late_writes(unchecked.writes)
    for finding in findings:
        _tell_removed(store, finding, repairs)
    new = (path for path, change in unchecked.changes.items() if not change.before)
    state["untold"]["new"] += new
    state["vetted_snapshots"], state["asked"], state["shown"], state["rescues"] = (
        recorded.snapshots,
        None,
        {},
        {},
    )
    return repairs.commit(journal)


def _may_answer_for(store: Store, write: Write) -> bool:
    """Another named agent's write is the caller's to decide only once a refusal has shown it."""
    caller = store.author.name
    return write.agent in (caller, store.author_called(None).name) or store.state["asked"] == caller


def _taken_as_meant(finding: Finding) -> Finding:
    removed = sorted({*finding.verdict.unseen, *finding.verdict.removed})
    return finding._replace(verdict=Verdict(removed=removed), deleted=None)


def _note_arrival(store: Store, write: Write) -> None:
    """Remember whose lines the file now has."""
    arrivals, writer = store.state["arrivals"], write.authorship.writer
    before, after = (entry and entry.blob for entry in write.change)
    if not after:
        arrivals.pop(write.path, None)
    note_arrival(arrivals, write.path, Arrival(before, after, raced=writer is None, by=writer))


def _empties_the_store(store: Store, head: str, unchecked: Unchecked, inquiry: Inquiry) -> bool:
    """Whether no file that had text still has any, hidden ones aside."""
    versions = [tuple(map(inquiry.version, change)) for change in unchecked.changes.values()]
    outcomes = [after for before, after in versions if before and before.data]
    if len(outcomes) < 2 or any(after and after.data.strip() for after in outcomes):
        return False
    return all(path in unchecked.changes or basename(path).startswith(".") for path in store.git.files(head))


def _tell_removed(store: Store, finding: Finding, repairs: Repairs) -> None:
    """The lines that the write removed and that nothing has brought back since."""
    known = guarded_lines(finding.known)
    if removed := [known[at] for at in finding.verdict.removed if known[at] not in _STARTER_LINES]:
        missing = Counter(known) - Counter(guarded_lines(repairs.present(finding.path)))
        if lines := signed("-", (line for line in removed if line in missing)):
            store.state["untold"]["removed"].setdefault(finding.path, []).extend(lines)


def _refusal(repairs: Repairs, is_wipe: bool) -> StaleOverwrite:
    sides = repairs.sides()
    files = [each.file for each in sides]
    if is_wipe:
        message = f"Nothing was pushed: all {len(files)} agent files were deleted or emptied here."
    else:
        headline = "Nothing was pushed: your version drops or undoes what others wrote, maybe unseen."
        message = "\n".join([headline, *listing(sides, "In {}:"), ""])
    return StaleOverwrite(message, _ANSWERS, files=files)
