"""Moving the team record to a git remote, so that several clones can work on one plan."""

import os
import re
from typing import Annotated, Any

from planwork_core.errors import InvalidArgument, PlanworkError
from planwork_core.git import Git
from planwork_core.git.remotes import without_login
from powerplan.edits import positions
from powerplan.errors import GitProblem, NotShared
from powerplan.operations.results import Written
from powerplan.plan.model import Plan
from powerplan.storage.editing import Edit
from powerplan.storage.look import Look
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.record.local import LocalStore, Summary
from powerplan.storage.record.remote import RemoteStore
from powerplan.team.survey import Survey

_COMMENT = re.compile(rb"(?m)^<!-- powerplan: shared\b(?:[^\n]*--ref (refs/[\w./-]+))?[^\n]*-->")


def share(
    plan: PlanFile,
    remote: Annotated[str | None, "A remote's name or address; default: the last one, else origin"] = None,
    ref: Annotated[str | None, "For a host that takes only branches, such as refs/heads/plan-record"] = None,
    off: Annotated[bool, "Keep the record in this clone only"] = False,
    send: Annotated[bool, "Only exchange news with the remote"] = False,
) -> Written:
    """Share claims and finishes with other clones, through a git ref on a remote."""
    folder = plan.state()
    if folder.checkout is None:
        raise GitProblem(f"{plan.location} is not in a git repository.", "Run this in a clone.")
    with plan.lock(folder):
        store = LocalStore(folder, plan.session.readings)
    current = store.read().summary.remote
    if off:
        message = _leave(plan, store)
    elif send:
        if current:
            RemoteStore(store, plan.clock).send()
        message = "the record is up to date" if current else "the record is not shared"
    else:
        message = _join(plan, store, _settings(plan, Git.of(folder.checkout), current or {}, remote, ref))
    return {"success": True, "path": plan.location, "message": message}


def require_joined(look: Look) -> None:
    """Otherwise this clone would hand out what the others hold."""
    comment = look.plan.derived(_comment)
    if comment and not look.record.remote and not look.store.has_chosen_to_work_apart():
        option = f" --ref {comment[1].decode()}" if comment[1] else ""
        raise NotShared(
            "This plan's claims are shared between clones, and this clone has not joined.",
            f"Run `powerplan share{option}` to join through origin (or name another remote), "
            "or `powerplan share --off` to work apart.",
        )


def _comment(plan: Plan) -> re.Match[bytes] | None:
    text = plan.blocks.text
    found = _COMMENT.finditer(text) if b"<!-- powerplan: shared" in text else ()
    return next((each for each in found if plan.literal_start(each.start()) in (None, each.start())), None)


def _settings(
    file: PlanFile, git: Git, current: dict[str, Any], remote: str | None, ref: str | None
) -> dict[str, Any]:
    name = remote or current.get("name") or "origin"
    if not git.setting(f"remote.{name}.url"):
        if os.path.isdir(name):
            name = os.path.abspath(name)
        elif ":" not in name or name.startswith("-"):
            raise InvalidArgument(f"This clone has no remote {name!r}.", "Pass one that `git remote` lists.")
    look = file.look()
    usual = f"refs/powerplan/{look.folder.key}"
    ref = ref or current.get("ref") or usual
    ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
    if not re.fullmatch(r"[\w./-]+", ref, re.ASCII) or git.attempt("check-ref-format", ref).status:
        raise InvalidArgument(f"{ref!r} cannot be a ref.", "Pass one such as refs/heads/plan-record.")
    comment = _comment(look.plan)
    expected = (comment[1] or usual.encode()).decode() if comment else ref
    if expected != ref:
        raise NotShared(
            f"The plan says that the other clones use {expected}, not {ref}.",
            f"Pass --ref {expected}. To move all clones, first delete the plan's `powerplan: "
            "shared` comment.",
        )
    committer = git.attempt("var", "GIT_COMMITTER_IDENT").text.rpartition(">")[0] or "powerplan <"
    trunk = Survey(file, look).trunk_name
    return {"name": name, "ref": ref, "committer": f"{committer}>", "trunk": trunk, "is_usual": ref == usual}


def _join(file: PlanFile, store: LocalStore, settings: dict[str, Any]) -> str:
    remote = RemoteStore(store, file.clock)
    with remote.turn():
        for _ in remote.attempts():
            tip, theirs = remote.download(settings)
            with file.lock(store.folder):
                reading = store.read()
                ledger = (theirs or Ledger()).joined(reading.ledger)
                unsent = reading.recent if reading.summary.remote else ()
                is_same = theirs and (ledger.entries, ledger.origins) == (theirs.entries, theirs.origins)
                new_tip = tip if is_same else remote.upload(settings | {"tip": tip}, ledger, unsent)
                if new_tip:
                    store.save(
                        Summary(ledger, reading.end, settings | {"tip": new_tip, "time": file.clock()})
                    )
                    store.set_remote(settings)
                    break
    option = "" if settings["is_usual"] else f" --ref {settings['ref']}"

    def change(edit: Edit) -> None:
        if not _comment(edit.plan):
            line = f"<!-- powerplan: shared. Before claiming in a new clone, run: powerplan share{option} -->"
            edit.insert_paragraph(positions.top_of_text(edit.plan), [line])
            edit.summary = "the record is shared"

    is_new = file.edit("share", change).outcome.hunks
    message = f"the team record is at {settings['ref']} on {without_login(settings['name'])}"
    return f"{message}; commit the plan, so that other clones are told" if is_new else message


def _leave(file: PlanFile, store: LocalStore) -> str:
    remote = RemoteStore(store, file.clock)
    unsent = ""
    if store.read().summary.remote:
        try:
            remote.send()
        except PlanworkError as error:
            unsent = f"; what was not sent yet stays here ({error.message})"
    with remote.turn(), file.lock(store.folder):
        reading = store.read()
        store.save(Summary(reading.ledger, reading.end))
        store.set_remote(None)
    return f"the team record is in this clone only{unsent}"
