"""What an agent is told about the work that it finds in its workspace, and about what lies beneath it."""

from __future__ import annotations

from planwork_core.git import Git
from powerplan.landing.queue import Candidate, Cause
from powerplan.logs import end_of
from powerplan.runner.hooks import TICKS_TRAILER
from powerplan.workspaces.project import listed
from powerplan.workspaces.workspace import Workspace

_MOST_COMMITS = 30
_LONGEST_QUOTE = 1500
_ADVICE: dict[Cause, str] = {
    "check": "Mend it. If nothing is wrong with it, change nothing, and it is checked again.",
    "hook": "Mend what the hook names. If it refuses the message, commit with one that it accepts.",
    "guard": "Undo that, and make the work right in another way. If you cannot, a person decides.",
    "review": "Make the changes that the reviewer asks for.",
    "rewritten": "The text above is the new one. Make the work fit it, and take out what no longer belongs.",
    "answer": "Do as the answer says.",
    "conflict": "",
    "markers": "",
}
_WITH_OUTPUT: tuple[Cause, ...] = ("check", "hook", "crash")


def situation(candidate: Candidate, workspace: Workspace, come_in: list[str]) -> str:
    """`come_in` has the ids of the tasks that have come beneath it since its last session."""
    setback = candidate.setback
    if setback is None:
        return ""
    lines = []
    if candidate.session:
        lines.append(f"You now work in {workspace.root}. Use no path from before that lies elsewhere.")
    if candidate.files:
        lines.append(f"Your earlier work is in this folder, not committed: {listed(candidate.files, 10)}.")
    reason = "You asked a question, and it is answered above." if setback.cause == "asked" else setback.reason
    lines.append(f"{reason} {_ADVICE.get(setback.cause, 'Go on from where it stands.')}".strip())
    if candidate.conflicts:
        lines.append(
            f"Resolve the conflict markers in {listed(candidate.conflicts, 10)}, and keep both sides. "
            f"Where a file has none, your version is in {candidate.ref}^2."
        )
    if come_in:
        lines.append(f"These tasks have come in since you began: {listed(come_in, 10)}.")
    if candidate.left_out:
        lines.append(
            f"These do not land, and no check sees them: {listed(candidate.left_out, 10)}. "
            "git ignores them, or they look like secrets. If one is source, unignore it."
        )
    output = (
        end_of(workspace.project.logs / setback.log) if setback.log and setback.cause in _WITH_OUTPUT else ""
    )
    if quoted := (setback.detail or output)[-_LONGEST_QUOTE:]:
        lines += ["It said:", *(f"  {line}" for line in quoted.splitlines())]
    return "\n".join(lines)


def landed_files(git: Git, *revisions: str) -> dict[str, list[str]]:
    """The files that runs have changed for each task in the latest of these commits, the newest first."""
    ids = f"--format=%x01%(trailers:key={TICKS_TRAILER},valueonly,separator=%x20)%x01"
    listing = (
        "log",
        f"-{_MOST_COMMITS}",
        "--no-merges",
        "--no-show-signature",
        "--no-renames",
        "--name-only",
    )
    parts = git.run(*listing, "-z", ids, *revisions, "--").split("\x01")[1:]
    found: dict[str, list[str]] = {}
    for tasks, names in zip(parts[::2], parts[1::2], strict=True):
        for id in tasks.split():
            found.setdefault(id, [name.strip() for name in names.split("\0") if name.strip()])
    return found
