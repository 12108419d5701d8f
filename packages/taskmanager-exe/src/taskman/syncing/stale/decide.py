"""Deciding about stale overwrites before they can spread: mend them, let them pass, or stop and ask."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import basename

from taskman.errors import OnStale, StaleOverwrite
from taskman.store.clone import Store
from taskman.store.hook_edits import HookEdit
from taskman.store.journal import Journal
from taskman.store.starter_files import STARTERS
from taskman.store.state import Arrival, remember
from taskman.syncing.checkpoint import Recorded
from taskman.syncing.stale.find import Finding, Inquiry, guarded_lines
from taskman.syncing.stale.notices import Undone, forget_shown, listing, signed
from taskman.syncing.stale.repairs import Repairs
from taskman.syncing.stale.writes import Write, unchecked_writes

_STARTER_LINES = {line for text in STARTERS.values() for line in text.encode().splitlines()}


def vet(
    store: Store,
    journal: Journal,
    head: str,
    recorded: Recorded,
    stale: OnStale | None,
    hook_edits: Sequence[HookEdit],
) -> str:
    """Put others' lines back into the files that dropped them, and stop where that is not enough.

    Gives the new HEAD. What the reply must say is left in the state.
    """
    repairs = Repairs(store, head)
    questions: list[Undone] = []
    for write in unchecked_writes(store, head, recorded):
        findings = list(Inquiry(store, write, hook_edits).findings())
        is_wipe = stale != "meant" and _empties_the_store(store, write, findings)
        if is_wipe and not stale:
            raise _wipe_refusal(findings)
        for finding in findings:
            if stale == "meant":
                finding = _taken_as_meant(finding)
            if not stale and (question := _question(finding)):
                questions.append(question)
            is_restored = repairs.mend(finding, whole=is_wipe)
            if not is_restored:
                _note(store, write.agent, finding)
    if questions:
        raise _refusal(questions)
    if stale != "meant":
        repairs.redo_late_writes(hook_edits)
    store.state["rescues"].clear()
    return repairs.commit(journal)


def _empties_the_store(store: Store, write: Write, findings: list[Finding]) -> bool:
    """Whether no file that had text still has any, hidden ones aside."""
    emptied = [each for each in findings if each.known and each.known.data]
    if len(emptied) < 2 or any(each.written and each.written.data.strip() for each in emptied):
        return False
    return all(
        path in write.changes or basename(path).startswith(".") for path in store.git.files(write.commit)
    )


def _taken_as_meant(finding: Finding) -> Finding:
    unseen, removed, *_ = finding.verdict
    verdict = finding.verdict._replace(
        unseen=[], removed=sorted({*unseen, *removed}), outdated={}, revived={}
    )
    return finding._replace(verdict=verdict, deleted=None)


def _question(finding: Finding) -> Undone | None:
    """What cannot be put right without taking something of the writer's away."""
    if finding.deleted:
        return Undone(finding.path, ["-(the whole file, which was deleted or archived)"])
    known, written = guarded_lines(finding.known), guarded_lines(finding.written)
    is_binary = finding.known and finding.written and not (finding.known.is_text and finding.written.is_text)
    if finding.verdict.revived or (finding.verdict.unseen and is_binary):
        revived = signed("-", (written[at] for at in finding.verdict.revived))
        return Undone(finding.path, revived + signed("+", (known[at] for at in finding.verdict.unseen)))
    return None


def _note(store: Store, agent: str, finding: Finding) -> None:
    """Remember whose lines the file now has, and what to tell."""
    path, old_path, (before, after), *_ = finding
    arrivals, untold = store.state["arrivals"], store.state["untold"]
    known = guarded_lines(finding.known)
    removed = [known[at] for at in finding.verdict.removed if known[at] not in _STARTER_LINES]
    if removed:
        untold["removed"].setdefault(path, []).extend(signed("-", removed))
    forget_shown(store, agent, old_path, removed)
    if not before and not finding.deleted:
        untold["new"].append(path)
    if old_path != path:
        arrivals[path] = arrivals.pop(old_path, [])
    if before and (old_path != path or not after):
        arrivals[old_path] = [Arrival(before.blob, None, by=agent)]
        store.state["shown"].pop(old_path, None)
    if after:
        remember(arrivals, path, Arrival(before and before.blob, after.blob, by=agent))


def _refusal(questions: list[Undone]) -> StaleOverwrite:
    lines = [
        "Nothing was pushed: your version undoes these changes by others, maybe unseen.",
        *listing(questions, "{}:"),
    ]
    return StaleOverwrite(
        "\n".join([*lines, ""]),
        'Sync again with stale="keep" (--stale keep) to merge them back in, '
        'or with stale="meant" (--stale meant) to undo them on purpose.',
        files=[each.file for each in questions],
    )


def _wipe_refusal(findings: list[Finding]) -> StaleOverwrite:
    files = [each.path for each in findings if each.known]
    return StaleOverwrite(
        f"Nothing was pushed: all {len(files)} agent files were deleted or emptied here.",
        'Sync again with stale="keep" (--stale keep) to bring them back, '
        'or with stale="meant" (--stale meant) to empty the store for everyone.',
        files=files,
    )
