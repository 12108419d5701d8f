"""Moving the team record to a git remote, so that several clones can work on one plan."""

import os
import re
from typing import Annotated

from planwork_core.errors import InvalidArgument, PlanworkError
from planwork_core.git import Git
from planwork_core.git.remotes import without_login
from powerplan.edits import positions
from powerplan.errors import GitProblem, NotShared
from powerplan.operations.results import Written, succeeded
from powerplan.storage.editing import Edit
from powerplan.storage.moves import former_paths
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.joining import HOW_TO_RESUME, sharing_comment
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.record.local import LedgerSummary, LocalStore, Sharing
from powerplan.storage.record.remote import RemoteStore
from powerplan.storage.record.view import RecordView
from powerplan.storage.state_folder import short_hash
from powerplan.team.survey import Survey

_USUAL_REFS = "refs/powerplan/"


def share(
    plan: PlanFile,
    remote: Annotated[str | None, "A remote's name or address; default: the last one, else origin"] = None,
    ref: Annotated[str | None, "For a host that takes only branches, such as refs/heads/plan-record"] = None,
    off: Annotated[bool, "Keep the record in this clone only"] = False,
    send: Annotated[bool, "Only exchange news with the remote"] = False,
    resume: Annotated[bool, "Every clone has joined the restored record, so grant claims again"] = False,
) -> Written:
    """Share claims and finishes with other clones, through a git ref on a remote."""
    folder = plan.state()
    if folder.checkout is None:
        raise GitProblem(f"{plan.location} is not in a git repository.", "Run this in a clone.")
    with plan.lock(folder):
        store = plan.store(folder)
    if off:
        message = _leave(plan, store)
    elif send:
        if store.sharing:
            RemoteStore(store, plan.clock).send()
        message = "the record is up to date" if store.sharing else "the record is not shared"
    else:
        git, record = Git.of(folder.checkout), plan.reconciled()
        name = _remote_name(git, remote or (record.sharing and record.sharing.name) or "origin")
        committer = git.attempt("var", "GIT_COMMITTER_IDENT").text.rpartition(">")[0] or "powerplan <"
        wanted = Sharing(name, _ref(git, record, name, ref), f"{committer}>", Survey(plan, record).trunk_name)
        is_announced = bool(sharing_comment(record.plan))
        message = _announce(plan, _join(plan, store, wanted, is_announced=is_announced, resume=resume))
    return succeeded(plan, message)


def _remote_name(git: Git, name: str) -> str:
    if git.setting(f"remote.{name}.url"):
        return name
    if os.path.isdir(name):
        return os.path.abspath(name)
    if ":" not in name or name.startswith("-"):
        raise InvalidArgument(f"This clone has no remote {name!r}.", "Pass one that `git remote` lists.")
    return name


def _ref(git: Git, record: RecordView, remote: str, given: str | None) -> str:
    comment = sharing_comment(record.plan)
    ref = given or (record.sharing and record.sharing.ref) or _usual_ref(git, record, remote)
    ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
    if not re.fullmatch(r"[\w./-]+", ref, re.ASCII) or git.attempt("check-ref-format", ref).status:
        raise InvalidArgument(f"{ref!r} cannot be a ref.", "Pass one such as refs/heads/plan-record.")
    if comment and (comment[1] or given):
        expected = comment[1].decode() if comment[1] else _usual_ref(git, record, remote)
        if expected != ref:
            raise NotShared(
                f"The plan says that the other clones use {expected}, not {ref}.",
                f"Pass --ref {expected}. To move all clones, first delete the plan's "
                "`powerplan: shared` comment.",
            )
    return ref


def _usual_ref(git: Git, record: RecordView, remote: str) -> str:
    """The ref that is named after the path that the plan had when it was first shared."""
    own, inside = _USUAL_REFS + record.folder.key, record.folder.inside
    if not (sharing_comment(record.plan) and (former := former_paths(git, inside))):
        return own
    names = [_USUAL_REFS + short_hash(path) for path in (inside, *former)]
    there = git.run("ls-remote", "--", remote, *names).split()
    return next((name for name in names if name in there), own)


def _join(file: PlanFile, store: LocalStore, wanted: Sharing, *, is_announced: bool, resume: bool) -> Sharing:
    """Put together what the remote and this clone know."""
    remote = RemoteStore(store, file.clock)
    with remote.turn():
        for _ in remote.attempts():
            tip = remote.download(wanted)
            theirs, found = remote.read_at(tip, wanted) if tip else (Ledger(), wanted)
            with file.lock(store.folder):
                stored = store.read()
                last = stored.summary.sharing
                # Another clone may hold a claim that only the lost events told of.
                is_restored = (is_announced and not tip) or bool(
                    last and last.tip and last.ref == wanted.ref and remote.has_lost_events(last.tip, tip)
                )
                sharing = found._replace(is_paused=(found.is_paused or is_restored) and not resume)
                ledger = theirs.joined(stored.ledger)
                if not tip or (ledger.entries, ledger.keys, sharing) != (theirs.entries, theirs.keys, found):
                    tip = remote.upload(sharing, ledger, stored.recent if last else ())
                if tip:
                    store.save(
                        LedgerSummary(ledger, stored.end, sharing._replace(tip=tip, time=file.clock()))
                    )
                    store.choose(sharing)
                    break
    return sharing


def _announce(file: PlanFile, sharing: Sharing) -> str:
    def change(edit: Edit) -> None:
        if not sharing_comment(edit.plan):
            option = "" if sharing.ref == _USUAL_REFS + edit.folder.key else f" --ref {sharing.ref}"
            line = f"<!-- powerplan: shared. Before claiming in a new clone, run: powerplan share{option} -->"
            edit.insert_paragraph(positions.top_of_text(edit.plan), [line])
            edit.summary = "the record is shared"

    message = f"the team record is at {sharing.ref} on {without_login(sharing.name)}"
    if file.edit("share", change).outcome.hunks:
        message += "; commit the plan, so that other clones are told"
    return f"{message}. It was restored, so claims wait. {HOW_TO_RESUME}" if sharing.is_paused else message


def _leave(file: PlanFile, store: LocalStore) -> str:
    remote = RemoteStore(store, file.clock)
    unsent = ""
    if store.sharing:
        try:
            remote.send()
        except PlanworkError as error:
            unsent = f"; what was not sent yet stays here ({error.message})"
    with remote.turn(), file.lock(store.folder):
        stored = store.read()
        store.save(LedgerSummary(stored.ledger, stored.end))
        store.choose(None)
    return f"the team record is in this clone only{unsent}"
