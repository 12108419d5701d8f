"""A workspace's submodules are clones that borrow the objects of the checkout's own."""

from __future__ import annotations

from pathlib import Path

from planwork_core.git import Git

_GITLINK = "160000 "
_EDITS = "Uncommitted edits"


def submodules_of(git: Git) -> dict[str, str]:
    return gitlinks_of(git) if (git.folder / ".gitmodules").is_file() else {}


def gitlinks_of(git: Git) -> dict[str, str]:
    """The commits by path, as the index has them."""
    entries = (each.partition("\t") for each in git.fields("ls-files", "-sz") if each.startswith(_GITLINK))
    return {path: facts.split()[1] for facts, _, path in entries}


def load_submodules(git: Git, checkout: Path) -> None:
    for path, commit in submodules_of(git).items():
        own, theirs = git.at(git.folder / path), checkout / path
        if not own.folder.is_dir():  # It lies outside a sparse checkout.
            continue
        if (theirs / ".git").exists() and not (own.folder / ".git").exists():
            git.run("clone", "-q", "--shared", "--no-checkout", "--", str(theirs), path)
            url = git.at(theirs).setting("remote.origin.url")
            own.run("config", "remote.origin.url", url or str(theirs))
        is_cloned = (own.folder / ".git").exists()
        if not is_cloned or own.attempt("checkout", "-qf", "--detach", commit).status:
            # The person may have no access to it either. If the check needs it, the check will say so.
            git.attempt("--literal-pathspecs", "submodule", "update", "--init", "--force", "--", path)
        if (own.folder / ".git").exists():
            own.run("clean", "-qffdx")
            load_submodules(own, theirs)


def keep_submodule(git: Git, theirs: Path, spare: Path, ref: str) -> bool:
    """Copy its commits, and what is uncommitted, to the checkout's copy, or else to the folder `spare`.

    Says whether it had uncommitted edits.
    """
    for path in submodules_of(git):
        if (git.folder / path / ".git").exists():
            keep_submodule(git.at(git.folder / path), theirs / path, spare / path, ref)
    git.run("add", "--all")
    tree, commit = git.run("write-tree"), git.run("rev-parse", "HEAD")
    has_edits = tree != git.run("rev-parse", "HEAD^{tree}")
    if has_edits:
        commit = git.run("commit-tree", "-p", commit, "-m", _EDITS, tree)
    if not (theirs / ".git").exists():
        git.run("init", "-q", "--bare", str(theirs := spare))
    git.run("update-ref", ref, commit)
    if earlier := git.at(theirs).ask("rev-parse", "-q", "--verify", ref).text:
        # Those edits may not have fitted this session's commit.
        git.at(theirs).run("update-ref", f"{ref}-{earlier[:8]}", earlier)
    git.at(theirs).run("fetch", "-q", "--no-tags", "--no-write-fetch-head", str(git.folder), f"+{ref}:{ref}")
    return has_edits


def restore_submodules(git: Git, checkout: Path, ref: str) -> None:
    """Bring back the uncommitted edits that `keep_submodule` has kept, where they still fit."""
    for path in submodules_of(git):
        own, theirs = git.at(git.folder / path), git.at(checkout / path)
        if (own.folder / ".git").exists() and (theirs.folder / ".git").exists():
            kept = theirs.run("for-each-ref", "--format=%(objectname) %(subject)", ref)
            commit, _, subject = kept.partition(" ")
            if subject == _EDITS:
                own.attempt("read-tree", "-mu", f"{commit}^", commit)
            restore_submodules(own, theirs.folder, ref)
