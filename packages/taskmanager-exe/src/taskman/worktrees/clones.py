"""Making a folder a clone, whether it is new, half made or left by the original taskman programs."""

import os
from contextlib import suppress
from pathlib import Path

from planwork_core.files import remove_tree
from planwork_core.secret_files import as_gitignore
from taskman.errors import Conflict, MissingProgram, NoStore, ProgramFailed
from taskman.paths import BRANCH, SNAPSHOTS, TRACKING, relative_path
from taskman.store.clone import Store
from taskman.store.staging import move_head
from taskman.store.state import UNKNOWN, State
from taskman.vcs.repository import SHA1, NotesRepo, clear_abandoned_locks
from taskman.worktrees.listing import UNLISTED

_MAKING_JJ = "making-jj"
"""While this file exists, the clone's `.jj` is ours and unfinished."""
_GIT_FILES = {
    # For plain jj and git.
    "config": f"[core]\n\texcludesFile = {os.devnull}\n"
    '[remote "origin"]\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n',
    "info/exclude": f"/.jj/\n{as_gitignore()}",
    # A .gitattributes among the agent files must not change their bytes.
    "info/attributes": "* -text -filter -ident !eol !working-tree-encoding !diff\n",
}


def require_adoptable(store: Store) -> None:
    """Refuse, before anything is changed, what `make_clone` cannot take over whole."""
    if store.root.exists() and not store.root.is_dir():
        raise NoStore(f"{store.root} is a file.", "Rename it, then try again.")
    if store.is_set_up or not (store.root / ".jj").exists() or (store.private / _MAKING_JJ).exists():
        return
    if not store.jj.shared_repository() and not (store.root / ".git").is_dir():
        raise NoStore(
            f"{store.root} is a jj repository that is not colocated with git. Nothing was changed.",
            "Run `jj git colocation enable` in it, then `taskman init` again.",
        )
    if not store.jj.shared_repository() and not store.jj.is_installed():
        return  # git has its checkpoints, and the files hold the rest.
    working_copy = store.jj.working_copy()
    if working_copy.conflicted or working_copy.stale:
        raise Conflict(
            f"jj has a conflict or a stale working copy in {store.root}. Nothing was changed.",
            "Run `jj status` there and do as it says, then `taskman init` again.",
        )


def _leave_shared_repository(store: Store) -> tuple[Path, str] | None:
    """taskmanager-exe 0.6 gave each worktree a workspace of the main store's repository.

    Gives that repository, and the workspace's last checkpoint there. The files stay.
    """
    repository = store.jj.shared_repository()
    if repository is None:
        return None
    commit = store.jj.log("latest(@-)", "self.commit_id()")
    store.jj.run("workspace", "forget")
    remove_tree(store.root / ".jj")
    (store.root / ".git").unlink(missing_ok=True)
    return repository, commit


def make_clone(store: Store, main: Store, url: str, object_format: str, *, is_new_origin: bool) -> None:
    """Each step may be repeated, so running this again finishes what a kill interrupted.

    `main` is the project's first clone, which may be this one. A new origin is not expected to have what the
    old one had.
    """
    inherited = _leave_shared_repository(store)
    if store.head() and store.git.object_format != object_format:
        _convert(store, object_format)
    store.private.mkdir(parents=True, exist_ok=True)
    with store.lock(store.private / "write.lock"):
        git = store.git
        clear_abandoned_locks(git.git_dir, "HEAD", "config", "packed-refs", TRACKING)
        git.run("init", "--quiet", "--template=", f"--object-format={object_format}")
        # jj 0.37 commits the empty tree without storing it, and `git fsck` then calls it missing.
        git.run("mktree")
        for name, line in _GIT_FILES.items():
            add_line(git.git_dir / name, line)
        git.run("config", "--", "remote.origin.url", url)
        if inherited:
            repository, commit = inherited
            git.run("fetch", "--quiet", "--no-tags", "--", str(repository), commit)
            move_head(store, commit)
        is_empty = os.listdir(store.root) == [".git"]
        _make_jj(store)
        state = store.reload() if store.is_set_up else State()
        if state.vetted_snapshots == UNKNOWN:
            state.vetted_snapshots = git.ref(SNAPSHOTS) or ""
        state.project = relative_path(main.root.parent, store.root)
        if is_empty:
            state.jj_operation = store.jj.operation()
        state.vetted = state.vetted or git.ref(TRACKING)
        store.save(state)
        if is_new_origin:
            store.note_origin(None)


def _convert(store: Store, object_format: str) -> None:
    """Write the clone anew with the other kind of ids. Clones that shared commits come to share them again.

    The old repository stays inside the new one, with the snapshots.
    """
    old, new = store.git, NotesRepo(store.private / "converted", store.root, store.programs)
    remove_tree(new.git_dir, ignore_errors=True)
    new.run("init", "--quiet", "--template=", "--bare", f"--object-format={object_format}")
    new.run("config", "core.bare", "false")
    old.set_refs({BRANCH: store.head()})
    new.run("fast-import", "--quiet", feed=old.run("fast-export", "--reencode=yes", BRANCH))
    new.set_refs({"HEAD": new.ref(BRANCH)})
    new.run("read-tree", "HEAD")
    remove_tree(store.root / ".jj", ignore_errors=True)
    aside = store.root.with_name(f"{store.root.name}-{os.urandom(3).hex()}")
    old.git_dir.rename(aside)
    (aside / new.git_dir.relative_to(old.git_dir)).rename(old.git_dir)
    store.private.mkdir()
    with suppress(FileNotFoundError):
        (aside / store.private.name / UNLISTED).rename(store.private / UNLISTED)
    aside.rename(store.private / "before-conversion")


def make_origin(store: Store, folder: Path) -> None:
    git = NotesRepo(folder, folder.parent, store.programs)
    clear_abandoned_locks(git.git_dir, "HEAD", "config")
    git.run("init", "--quiet", "--bare", "--template=", f"--object-format={store.git.object_format}")
    # `git clean -fdx` spares only folders that look like a checkout.
    add_line(folder / ".git", "gitdir: .\n")


def _make_jj(store: Store) -> None:
    """jj is optional. Asking for its version first would be a twentieth of making a worktree."""
    unfinished = store.private / _MAKING_JJ
    if unfinished.exists():
        remove_tree(store.root / ".jj", ignore_errors=True)
    if not (store.root / ".jj").exists() and store.git.object_format == SHA1:
        unfinished.touch()
        try:
            store.jj.create()
        except (MissingProgram, ProgramFailed):
            remove_tree(store.root / ".jj", ignore_errors=True)
    unfinished.unlink(missing_ok=True)


def add_line(path: Path, line: str) -> None:
    """Unless the file has it. `line` has its ending, and may be several."""
    path.parent.mkdir(exist_ok=True)
    with open(path, "a+", encoding="utf-8", newline="") as file:
        file.seek(0)
        if f"\n{line}" not in f"\n{file.read()}":
            file.write(line)
