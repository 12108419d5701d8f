"""What `taskman doctor` checks."""

import re
from collections.abc import Callable

from planwork_core.discovery import Surroundings
from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.setup.product import Check
from taskman.errors import MissingProgram
from taskman.paths import CLONE
from taskman.store.clone import Store
from taskman.store.origin import origin_of
from taskman.syncing.conflicts import conflict_in
from taskman.vcs.jj import Jj
from taskman.vcs.programs import HOW_TO_INSTALL, Programs

OLDEST_GIT = (2, 32)
_PATIENCE = 20.0


def checks(surroundings: Surroundings) -> list[Check]:
    """The store is checked only if the programs are there, and the origin only if the store is."""
    programs = Programs(time_limit=_PATIENCE)
    results = [
        _check("jj", lambda: _jj_version(programs, surroundings)),
        _check("git", lambda: _git_version(programs, surroundings)),
    ]
    if not all(result.ok for result in results):
        return results
    if not (surroundings.named(None) or surroundings.search(CLONE)):
        start = "Run `taskman init` in your project, or `taskman wt` in a worktree of one that has a store."
        return [*results, Check("store", True, f"none yet in {surroundings.cwd} or above it", start)]
    results.append(_check("store", lambda: _store(surroundings)))
    if results[-1].ok:
        results.append(_check("origin", lambda: _origin(surroundings)))
    return results


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except (PlanworkError, OSError) as error:
        refusal = as_refusal(error)
        return Check(name, False, refusal.message, refusal.hint)


def _jj_version(programs: Programs, surroundings: Surroundings) -> str:
    try:
        return Jj(surroundings.cwd, programs).version
    except MissingProgram as missing:
        return f"not used, and only needed for revsets: {missing.message}"


def _git_version(programs: Programs, surroundings: Surroundings) -> str:
    answer = programs.sealed_git(surroundings.cwd).run("--version")
    if tuple(map(int, re.findall(r"\d+", answer)[:2])) < OLDEST_GIT:
        raise MissingProgram(f"{answer} is too old.", HOW_TO_INSTALL["git"])
    return answer.removeprefix("git version ")


def _store(surroundings: Surroundings) -> str:
    store = Store.find(surroundings)
    if store.state.conflicts:
        raise conflict_in(store, store.state.conflicts)
    if store.jj.is_usable():
        store.jj.log("@", '""', "--ignore-working-copy")
    return store.notice or str(store.root)


def _origin(surroundings: Surroundings) -> str:
    store = Store.find(surroundings)
    origin = origin_of(store.sibling(store.root, _PATIENCE))
    with origin.turn():
        origin.fetch()
    return str(origin)
