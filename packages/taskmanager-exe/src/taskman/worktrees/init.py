"""`init`: a project's store, new, joined or taken over."""

from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from planwork_core.errors import InvalidArgument, PlanworkError
from planwork_core.files import remove_tree
from planwork_core.tools import Call
from taskman.errors import NoStore, OriginProblem
from taskman.merge.files import Version
from taskman.paths import CLONE, ORIGIN, TRACKING
from taskman.store.clone import Store
from taskman.store.journal import Journal, writing
from taskman.store.origin import RemoteOrigin, is_projects_own, origin_of
from taskman.store.starter_files import STARTERS
from taskman.syncing.protocol import sync
from taskman.vcs.project_repo import ProjectRepo
from taskman.worktrees.clones import make_clone, make_origin, require_adoptable
from taskman.worktrees.joining import attach, join, project_store_of
from taskman.worktrees.listing import checkouts_of

_OWN_ORIGIN = f"../{ORIGIN}"
_HOSTS_FIRST_FILES = ("readme", "license", "licence", ".git")


class Initialised(NamedTuple):
    store: Path
    origin: str
    outcome: str
    """created, joined, adopted, repaired or unchanged."""
    notes: list[str]
    ignored_by: Path | None
    """The one file of the project that `init` writes to."""


def init(
    folder: Path, origin: str | None = None, agent: str | None = None, *, call: Call | None = None
) -> Initialised:
    """Make the store in `folder`, with a bare origin beside it or with the git remote `origin`.

    Files and history that are already there are kept. In a worktree, a jj workspace or a submodule, this
    joins the project's store.
    """
    folder = Path(folder).resolve()
    if not folder.is_dir():
        raise NoStore(f"{folder} is not a folder.", "Give the project's folder.")
    store = Store(folder / CLONE, agent, call=call)
    require_adoptable(store)
    url = _usable_url(folder, origin) if origin is not None else None
    main = project_store_of(store)
    if main is None:
        return _init_project(store, url)
    result = _init_project(main, url)
    join(store, main)
    return result._replace(store=store.root, outcome="joined")


def _init_project(store: Store, url: str | None) -> Initialised:
    folder, existed, was_set_up = store.root.parent, store.root.exists(), store.is_set_up
    require_adoptable(store)
    old_url = _working_url(store)
    object_format = store.git.object_format
    if url and url != old_url:
        if url != _OWN_ORIGIN:
            object_format = _format_of_store_remote(store, url)
        if was_set_up and old_url:
            with suppress(OriginProblem):  # An origin that has gone is one reason to name another.
                sync(store, "Before changing the origin", push=False)
    url = url or old_url or _OWN_ORIGIN
    exclude = ProjectRepo(folder, store.programs).hide()
    unfinished = store.private / "unfinished-init"
    is_new_origin = url != old_url or unfinished.exists()
    is_complete = was_set_up and not is_new_origin and store.git.ref(TRACKING)
    # Only then may the other clones forget what they saw at this address, and fill it again.
    rebuilding = store.private / "rebuilding-origin"
    is_rebuilt = url == _OWN_ORIGIN and (rebuilding.exists() or not (folder / ORIGIN / "objects").is_dir())
    if is_new_origin and not store.jj.shared_repository():
        store.private.mkdir(parents=True, exist_ok=True)
        unfinished.touch()
        if is_rebuilt:
            rebuilding.touch()
    if url == _OWN_ORIGIN:
        make_origin(store, folder / ORIGIN)
    make_clone(store, store, url, object_format, is_new_origin=is_new_origin)
    if is_complete:
        outcome = "unchanged"
    elif _fill(store):
        outcome = "joined"
    elif was_set_up:
        outcome = "repaired"
    else:
        outcome = "adopted" if existed else "created"
    notes = _attach_clones(store, is_rebuilt)
    rebuilding.unlink(missing_ok=True)
    unfinished.unlink(missing_ok=True)
    return Initialised(store.root, str(origin_of(store)), outcome, notes, exclude)


def _working_url(store: Store) -> str | None:
    """None too if the project's own origin must be made again."""
    if not (store.git.git_dir / "objects").is_dir():  # The last thing that `git init` makes.
        return None
    url = store.git.origin_url
    if url and is_projects_own(url) and not (store.is_set_up and (store.root / url / "objects").is_dir()):
        return None
    return url


def _fill(store: Store) -> bool:
    """Whether the origin had a store for us."""
    joined = "STATUS.md" in sync(store, "Take over the files found here", push=False).pulled
    if not joined:
        missing = (path for path in STARTERS if not (store.root / path).exists())
        with writing(store):
            Journal(store).apply({path: (None, Version(STARTERS[path].encode())) for path in missing})
    sync(store, "Start the agent files")
    return joined


def _attach_clones(main: Store, is_rebuilt: bool) -> list[str]:
    """All clones must meet at one origin. Gives a note for each that could not be told."""
    notes = []
    for path, *_ in checkouts_of(main):
        if (path / CLONE).is_dir() and (clone := main.sibling(path / CLONE)).root != main.root:
            try:
                if not clone.is_set_up or clone.project == main.project:
                    attach(clone, main, is_new_origin=is_rebuilt)
            except PlanworkError as error:
                notes.append(str(error))
    return notes


def _usable_url(folder: Path, origin: str) -> str:
    if not origin.strip() or origin.startswith("-") or not origin.isprintable():
        raise InvalidArgument(f"{origin!r} is no git URL.", "Give what you would give to `git clone`.")
    local = (folder / origin).resolve()
    if local == folder / ORIGIN:
        return _OWN_ORIGIN
    return str(local) if local.exists() else origin


def _format_of_store_remote(store: Store, url: str) -> str:
    """Tried in a scratch repository, so that a wrong URL changes nothing and nobody's code is merged in."""
    scratch = store.sibling(Path(mkdtemp()))
    remote = RemoteOrigin(scratch, url)
    try:
        object_format = remote.object_format()
        scratch.git.run("init", "--quiet", "--template=", f"--object-format={object_format}")
        tip = remote.fetch()
        names = {path.partition("/")[0] for path in scratch.git.files(tip)} if tip else set()
    except OriginProblem as problem:
        hint = "Nothing was changed. Check that the repository exists and that `git ls-remote` reads it."
        raise OriginProblem(problem.message, hint) from None
    finally:
        remove_tree(scratch.root, ignore_errors=True)
    is_store = "STATUS.md" in names and not names.isdisjoint(("LONGTERM_MEM.md", "MEDIUMTERM_MEM.md"))
    if not is_store and not all(name.lower().startswith(_HOSTS_FIRST_FILES) for name in names):
        raise OriginProblem(
            f"The main branch of {remote} holds other files than agent files. Nothing was changed.",
            "Give an empty repository, or the one that your team uses for its agent files.",
        )
    return object_format
