"""Committing a candidate through the person's hooks."""

from __future__ import annotations

from threading import Event

from powerplan.landing.commits import Commits
from powerplan.landing.queue import Candidate, Setback
from powerplan.workspaces.leaving_out import Sorter
from powerplan.workspaces.saving import changed_files, stage
from powerplan.workspaces.workspace import Workspace

TICKS_TRAILER = "Ticks"
"""On a task's own commit. Only merge commits have `Task`, so that a log names each task once."""
_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")


def usual_message(candidate: Candidate) -> str:
    return _with_trailer(f"{candidate.label}: {candidate.title[:200]}", candidate)


def commit_with_hooks(
    workspace: Workspace, candidate: Candidate, agents_message: str, cancelled: Event
) -> tuple[str, str] | Setback | None:
    """The commit and its message, as the hooks have left them. None if there are no hooks."""
    project, git = workspace.project, workspace.git
    if not project.has_hooks(_HOOKS):
        return None
    git.attempt("checkout-index", "-fu", "--", project.plan_path)  # The trunk may not have it yet.
    log = project.new_log(candidate.ids[0], "hook")
    text = workspace.git_dir / "POWERPLAN_MSG"
    committing = ("commit", "-q", "--allow-empty", "--no-gpg-sign", "--file", str(text))
    messages = [usual_message(candidate)]
    if project.has_hooks(["commit-msg"]):  # It may refuse ours.
        conventional = f"chore: {candidate.title[:60].lower().rstrip(' .')}"
        messages.append(_with_trailer(agents_message or conventional, candidate))
    may_mend = True
    while messages:
        text.write_bytes(messages[0].encode())
        log.unlink(missing_ok=True)
        failure = workspace.run(["git", *project.with_hooks("-c", "gc.auto=0", *committing)], log, cancelled)
        if failure is None:
            log.unlink()
            made = git.run("log", "-1", "--no-show-signature", "--format=%H%n%B")
            commit, _, message = made.partition("\n")
            return _without_strays(workspace, candidate, commit), message
        if may_mend and (mended := changed_files(workspace)):
            stage(workspace, mended)
            may_mend = False
        else:
            del messages[0]
    return Setback("hook", f"A git hook refused the commit ({failure}).", log.name)


def _without_strays(workspace: Workspace, candidate: Candidate, commit: str) -> str:
    """A hook that ends in `git add --all` has added what was left out."""
    added = workspace.git.fields(
        "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", candidate.work, commit
    )
    sorter = Sorter(workspace.root, workspace.prepared_paths, candidate.task_text)
    strays = [
        path
        for path in added
        if not (workspace.root / path).exists() or sorter.fate(path, is_ignored=False) != "work"
    ]
    if not strays:
        return commit
    commits = Commits(workspace.project)
    tree = commits.with_files(commit, candidate.work, strays)
    return commits.commit(tree, [candidate.start], candidate.label, lands=False)


def _with_trailer(text: str, candidate: Candidate) -> str:
    return f"{text.strip()}\n\n" + "".join(f"{TICKS_TRAILER}: {id}\n" for id in candidate.ids)
