"""What must hold before a run begins."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from planwork_core.errors import InvalidArgument
from planwork_core.files import LockTimeout, locked
from planwork_core.git import refs
from powerplan.edits.guards import refuse_conflict
from powerplan.errors import Claimed, GitProblem
from powerplan.landing.trunk_branch import TrunkBranch, shared_remote
from powerplan.landing.worktree import Worktree, literal, named
from powerplan.plan.model import Plan
from powerplan.runner.options import Options
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.joining import require_whole_record


def open_home(file: PlanFile, options: Options) -> tuple[Worktree, TrunkBranch]:
    """From here on the run has one trunk and one check, whatever becomes of git's config."""
    home = Worktree(file)
    record = file.reconciled()
    refuse_conflict(record.plan)
    require_whole_record(record, file.store(record.folder))
    name = home.settings.config.get("powerplan.trunk") or refs.head_of(home.checkout).branch
    if not (name and home.head):
        raise GitProblem(
            "No branch is checked out to land on.", "Switch to one, or set git config powerplan.trunk."
        )
    if options.no_check:
        home.settings = home.settings._replace(check="")
    elif not home.settings.check:
        raise InvalidArgument(
            "No check is set, so nothing would stop a false 'done'.",
            "Run git config powerplan.check 'YOUR TEST COMMAND', or pass --no-check.",
        )
    if not home.attempt("check-ignore", "-q", "--", home.plan_path).status:
        raise GitProblem(f"git ignores {home.plan_path}, so no tick could land.", "Track the plan with git.")
    _require_committed(home, record.plan)
    for identity in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
        home.run("var", identity)
    _pin_config({"powerplan.trunk": name, "powerplan.check": home.settings.check})
    return home, TrunkBranch(home, name, shared_remote(home))


def _require_committed(home: Worktree, plan: Plan) -> None:
    """Workers get the plan as it is, but its archive and the plans that it needs as they are committed."""
    paths = {Path(need.path) for need in plan.foreign.values() if need.state == "done"}
    paths |= {home.file.path.with_name(plan.archive.name)} if plan.archive else set()
    names = sorted(path.relative_to(home.checkout.root).as_posix() for path in paths)
    changed = [name for name in names if home.run("status", "--porcelain", "--ignored", "--", literal(name))]
    if changed:
        raise GitProblem(
            f"The plan rests on {named(changed)}, not committed yet.", "Commit that, then run again."
        )


def notices(home: Worktree, trunk: TrunkBranch) -> Iterator[str]:
    """What a person may not expect of this run."""
    if home.run("status", "--porcelain", "--", literal(home.plan_path)):
        yield f"Your uncommitted edits of {home.plan_path} count, and are committed with the first landing."
    if trunk.is_shared and not trunk.remote:
        yield (
            f"Landings are not pushed, so other clones wait until you push {trunk.name}. "
            "To push each one, set git config powerplan.push true."
        )


def found_command(words: list[str]) -> list[str]:
    """It runs in another folder."""
    if not words:
        raise InvalidArgument("There is no agent to run.", "Put its command after --, as in: -- claude -p")
    program = shutil.which(words[0])
    if program is None:
        raise InvalidArgument(f"{words[0]} is no program here or on PATH.", "Check the command after --.")
    return [os.path.abspath(program), *words[1:]]


@contextmanager
def only_run(home: Worktree) -> Iterator[None]:
    with home.file.lock(home.folder):
        lock = Path(home.folder.file("run.lock"))
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(lock, 1))
        except LockTimeout:
            raise Claimed(
                "Another run is working on this plan.", "Wait for it, or stop it with Ctrl+C."
            ) from None
        yield


def _pin_config(values: dict[str, str]) -> None:
    for key, value in values.items():
        count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        os.environ[f"GIT_CONFIG_KEY_{count}"] = key
        os.environ[f"GIT_CONFIG_VALUE_{count}"] = value or " "  # Windows drops an empty variable.
        os.environ["GIT_CONFIG_COUNT"] = str(count + 1)
