"""What an agent is told about the work that it finds in its workspace, and about what lies beneath it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from planwork_core.git import Git
from planwork_core.wording import listed
from powerplan.landing.queue import Candidate, Cause, Queue
from powerplan.logs import end_of, last_words
from powerplan.runner.briefing import Setting, prompt_for, review_prompt
from powerplan.runner.following import Moment
from powerplan.runner.hooks import TICKS_TRAILER
from powerplan.workspaces.setup import is_manifest
from powerplan.workspaces.workspace import Workspace

_MOST_COMMITS = 30
_MOST_RECENT = 3
_LOCK_FILE = re.compile(r"[.-]lockb?(\.\w+)?$|go\.sum$")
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


def prompt_of(candidate: Candidate, workspace: Workspace, earlier_start: str, moment: Moment) -> str:
    """`earlier_start` is the commit that its last session stood on, if it has had one."""
    project, readiness = workspace.project, moment.readiness
    tasks = [readiness.plan.entries[task.position] for task in moment.tasks(candidate.keys)]
    needed = {name for task in tasks for name in task.markers.needs}
    landed = _landed_files(project.git, candidate.start)
    nearest = sorted(landed, key=lambda id: id not in needed)[: len(needed) + _MOST_RECENT]
    built_on = {id: [path for path in landed[id] if path != project.plan_path] for id in nearest}
    said = last_words(project.logs, candidate.ids[0])
    setting = Setting(project.root, workspace.root, project.settings.check, built_on, said)
    if candidate.stage == "review":
        patch = Queue(project).patch(candidate).decode(errors="replace")
        return review_prompt(readiness, tasks, setting, patch)
    earlier = _landed_files(project.git, earlier_start) if earlier_start else landed
    situation = _situation(candidate, workspace, [id for id in landed if id not in earlier])
    return prompt_for(readiness, tasks, replace(setting, situation=situation))


def _situation(candidate: Candidate, workspace: Workspace, come_in: list[str]) -> str:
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
    lines += _conflict_lines(candidate)
    if come_in:
        lines.append(f"These tasks have come in since you began: {listed(come_in, 10)}.")
    if candidate.left_out:
        lines.append(
            f"These do not land, and no check sees them: {listed(candidate.left_out, 10)}. If one is needed, "
            "unignore it, rename what looks like a secret or a log, or commit it in its submodule."
        )
    output = (
        end_of(workspace.project.logs / setback.log) if setback.log and setback.cause in _WITH_OUTPUT else ""
    )
    if quoted := (setback.detail or output)[-_LONGEST_QUOTE:]:
        lines += ["It said:", *(f"  {line}" for line in quoted.splitlines())]
    return "\n".join(lines)


def _conflict_lines(candidate: Candidate) -> Iterator[str]:
    lock_files = [path for path in candidate.conflicts if is_manifest(path) and _LOCK_FILE.search(path)]
    if others := [path for path in candidate.conflicts if path not in lock_files]:
        yield (
            f"Resolve the conflict markers in {listed(others, 10)}, and keep both sides. "
            f"A deleted or binary file has none; your earlier work is the commit {candidate.ref}^2."
        )
    if lock_files:
        yield (
            f"Do not merge {listed(lock_files, 10)} by hand. Take `git show HEAD:FILE`, "
            "and have the package manager write it again."
        )


def _landed_files(git: Git, commit: str) -> dict[str, list[str]]:
    """The files that runs have changed for each task in the latest commits, the newest first."""
    ids = f"--format=%x01%(trailers:key={TICKS_TRAILER},valueonly,separator=%x20)%x01"
    listing = ("log", f"-{_MOST_COMMITS}", "--no-merges", "--no-show-signature", "--no-renames")
    parts = git.run(*listing, "--name-only", "-z", ids, commit, "--").split("\x01")[1:]
    found: dict[str, list[str]] = {}
    for tasks, names in zip(parts[::2], parts[1::2], strict=True):
        for id in tasks.split():
            found.setdefault(id, [name.strip() for name in names.split("\0") if name.strip()])
    return found
