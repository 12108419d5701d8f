"""What `taskman doctor` checks."""

import re

from planwork_core.discovery import Surroundings
from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.setup.product import Check
from taskman.errors import MissingProgram
from taskman.paths import CLONE
from taskman.store.clone import Store
from taskman.store.origin import origin_of
from taskman.syncing.conflicts import stop_at_conflicts
from taskman.vcs.jj import Jj
from taskman.vcs.programs import HOW_TO_INSTALL, Programs

OLDEST_GIT = (2, 32)
_PATIENCE = 20.0
_HOW_TO_START = "Run `taskman init` in your project, or `taskman wt` in a worktree of one that has a store."


def checks(surroundings: Surroundings) -> list[Check]:
    """Each needs the one before it, so they end at the first that fails."""
    results: list[Check] = []
    for name, probe in (("jj", _jj), ("git", _git), ("store", _store), ("origin", _origin)):
        if name == "store" and not (surroundings.named(None) or surroundings.search(CLONE)):
            return [*results, Check(name, True, f"none yet in {surroundings.cwd} or above it", _HOW_TO_START)]
        try:
            results.append(Check(name, True, probe(surroundings)))
        except (PlanworkError, OSError) as error:
            refusal = as_refusal(error)
            return [*results, Check(name, False, refusal.message, refusal.hint)]
    return results


def _jj(surroundings: Surroundings) -> str:
    try:
        return Jj(surroundings.cwd, Programs(time_limit=_PATIENCE)).version
    except MissingProgram as missing:
        return f"not used, and only needed for revsets: {missing.message}"


def _git(surroundings: Surroundings) -> str:
    answer = Programs(time_limit=_PATIENCE).sealed_git(surroundings.cwd).run("--version")
    if tuple(map(int, re.findall(r"\d+", answer)[:2])) < OLDEST_GIT:
        raise MissingProgram(f"{answer} is too old.", HOW_TO_INSTALL["git"])
    return answer.removeprefix("git version ")


def _store(surroundings: Surroundings) -> str:
    store = Store.find(surroundings)
    stop_at_conflicts(store)
    if store.jj.is_usable():
        store.jj.log("@", '""', "--ignore-working-copy")
    return store.notice or str(store.root)


def _origin(surroundings: Surroundings) -> str:
    store = Store.find(surroundings)
    origin = origin_of(store.sibling(store.root, _PATIENCE))
    with origin.turn():
        origin.fetch()
    return str(origin)
