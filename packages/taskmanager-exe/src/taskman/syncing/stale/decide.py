"""Deciding about stale overwrites before they can spread: mend them, let them pass, or stop and ask."""

from collections import Counter
from collections.abc import Sequence
from os.path import basename

from taskman.errors import OnStale, StaleOverwrite
from taskman.merge.lines import Lines
from taskman.store.clone import Store
from taskman.store.starter_files import STARTER_LINES
from taskman.syncing.checkpoint import Recorded
from taskman.syncing.credentials import withheld
from taskman.syncing.stale.find import Inquiry, guarded_lines
from taskman.syncing.stale.notices import Undone, listing, signed
from taskman.syncing.stale.repairs import FileRepair, commit_repairs, redo_late_writes
from taskman.syncing.stale.writes import Unchecked, Write, unchecked_writes

_ANSWERS = (
    'Sync again with stale="meant" (--stale meant) to publish the files as they are, '
    'or with stale="keep" (--stale keep) to get theirs back.'
)


def vet(store: Store, head: str, recorded: Recorded, stale: OnStale | None) -> None:
    """Put others' lines back into the files that dropped them, or stop where that may be wrong.

    What the reply must say is left in the state.
    """
    state, unchecked = store.state, unchecked_writes(store, head, recorded)
    inquiry = Inquiry(store, unchecked)
    is_wipe = stale != "meant" and _empties_the_store(store, head, unchecked, inquiry)
    repairs: dict[str, FileRepair] = {}
    gone: list[tuple[FileRepair, Lines, Sequence[int]]] = []
    for write in unchecked.writes:
        before, written = map(inquiry.version, write.change)
        repair = repairs.setdefault(write.path, FileRepair(write.path, before))
        known, writer = repair.mended, write.writer
        if write.is_exact or (stale == "meant" and _may_answer_for(store, write)):
            verdict = inquiry.finding(write, before).verdict
            gone.append((repair, guarded_lines(before), sorted({*verdict.unseen, *verdict.removed})))
            repair.accept(written)
            inquiry.note_arrival(write.path, known, repair.mended, writer)
        else:
            finding = inquiry.finding(write, known)
            gone.append((repair, guarded_lines(known), finding.verdict.removed))
            repair.mend(finding, writer, is_wipe=is_wipe)
            inquiry.note_arrival(write.path, known, written, writer)
            inquiry.note_arrival(write.path, written, repair.mended, None)
    if stale != "keep" and any(repair.is_doubtful() for repair in repairs.values()):
        store.reload().asked = store.author.name
        store.save()
        raise _refusal([repair.both_sides() for repair in repairs.values() if repair.outcome()], is_wipe)
    if stale != "meant":
        redo_late_writes(store, head, repairs, unchecked.writes)
    for repair, lines, positions in gone:
        _tell_removed(store, repair, lines, positions)
    state.untold["new"] += [path for path, change in unchecked.changes.items() if not change.before]
    state.vetted_snapshots, state.asked, state.shown, state.rescues = recorded.snapshots, None, {}, {}
    commit_repairs(store, head, repairs)


def _may_answer_for(store: Store, write: Write) -> bool:
    """Another named agent's write is the caller's to decide only once a refusal has shown it."""
    caller = store.author.name
    return write.agent in (caller, store.author_called(None).name) or store.state.asked == caller


def _empties_the_store(store: Store, head: str, unchecked: Unchecked, inquiry: Inquiry) -> bool:
    """Whether no file that had text still has any, hidden ones aside."""
    versions = [tuple(map(inquiry.version, change)) for change in unchecked.changes.values()]
    outcomes = [after for before, after in versions if before and before.data]
    if len(outcomes) < 2 or any(after and after.data.strip() for after in outcomes):
        return False
    return all(path in unchecked.changes or basename(path).startswith(".") for path in store.git.files(head))


def _tell_removed(store: Store, repair: FileRepair, known: Lines, positions: Sequence[int]) -> None:
    """Less the lines that a later write or a repair has brought back."""
    if removed := [known[at] for at in positions if known[at] not in STARTER_LINES]:
        missing = Counter(known) - Counter(guarded_lines(repair.mended))
        if lines := signed("-", (withheld(line) for line in removed if line in missing)):
            store.state.untold["removed"].setdefault(repair.path, []).extend(lines)


def _refusal(sides: list[Undone], is_wipe: bool) -> StaleOverwrite:
    files = [each.file for each in sides]
    if is_wipe:
        message = f"Nothing was pushed: all {len(files)} agent files were deleted or emptied here."
    else:
        headline = "Nothing was pushed: your version drops or undoes what others wrote, maybe unseen."
        message = "\n".join([headline, *listing(sides, "In {}:"), ""])
    return StaleOverwrite(message, _ANSWERS, files=files)
