"""What must hold before a run begins, and what it says first."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from planwork_core.files import LockTimeout
from planwork_core.git import refs
from planwork_core.git.paths import literal
from planwork_core.wording import listed
from powerplan.edits.guards import refuse_conflict
from powerplan.errors import Claimed, GitProblem, NotFound
from powerplan.group_access import locked_for_group
from powerplan.landing.trunk_branch import TrunkBranch, usual_trunk
from powerplan.plan.archive import archive_of
from powerplan.plan.model import Plan
from powerplan.plan.no_work import why_no_work
from powerplan.progress.events import LOCK_NAME
from powerplan.runner.choosing import Chooser
from powerplan.runner.options import RunOptions
from powerplan.runner.pull_request import require_gh
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.joining import require_whole_record
from powerplan.workspaces.preview import preparation
from powerplan.workspaces.project import Project


class Opening(NamedTuple):
    trunk: TrunkBranch
    """The branch to land on."""
    branch: str
    """The one on which the person edits the plan."""
    base: str
    """The one that a pull request goes to."""


def open_run(file: PlanFile, options: RunOptions, cancelled: Event, *, is_dry: bool = False) -> Opening:
    """From here on the run has one trunk and one check, whatever becomes of git's config."""
    project = Project(file, check=options.check, setup=options.setup, cancelled=cancelled)
    record = file.reconciled()
    refuse_conflict(record.plan)
    require_whole_record(record, file.store(record.folder))
    if issue := why_no_work(record.plan):
        raise NotFound(issue["message"], issue["fix"].replace("FILE", project.plan_path))
    if not (project.settings.check or options.check == "" or is_dry):
        raise InvalidArgument(
            "No check is set, so nothing would stop a false 'done'.",
            "Pass --check 'YOUR TEST COMMAND', set git config powerplan.check, or pass --no-check.",
        )
    if not project.git.ask("check-ignore", "-q", "--", project.plan_path).status:
        raise GitProblem(
            f"git ignores {project.plan_path}, so no tick could land.", "Track the plan with git."
        )
    _require_committed(project, record.plan)
    for identity in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
        project.git.run("var", identity)
    here = refs.head_of(project.checkout).branch
    usual = project.settings.config.get("powerplan.trunk") or here
    if not usual:
        raise GitProblem(
            "No branch is checked out to land on.", "Switch to one, or set git config powerplan.trunk."
        )
    name = options.branch or (
        f"powerplan/{Path(project.plan_path).parent.name or 'plan'}" if options.pr else usual
    )
    if name.startswith("-") or project.git.ask("check-ref-format", refs.BRANCHES + name).status:
        raise InvalidArgument(f"{name!r} is no name for a branch.", "Pass another as --branch.")
    trunk = TrunkBranch(project, name, pushes=options.pr)
    base = usual if usual != name or not options.pr else usual_trunk(project)
    if options.pr and not is_dry:
        if base == name:
            raise InvalidArgument(
                f"A pull request cannot go from {name} to itself.", "Pass another --branch."
            )
        require_gh(project.root)
    is_own_branch = name != usual and trunk.checked_out() is None
    if not is_own_branch and name != here and trunk.tip_if_any is None:
        raise GitProblem(f"There is no branch {name}.", "Name the trunk with git config powerplan.trunk.")
    return Opening(trunk, (here or usual) if name != usual else name, base)


def prepare_branch(opening: Opening) -> Iterator[str]:
    """Only with the turn. Make the run's own branch or bring it up, and commit a plan that is new."""
    trunk, project = opening.trunk, opening.trunk.project
    here = refs.head_of(project.checkout).commit
    if trunk.tip_if_any is None and (start := trunk.remote_tip or here):
        trunk.advance(None, start)
    is_behind = here and opening.branch != trunk.name and not project.git.is_ancestor(here, trunk.tip)
    if here and is_behind and not _brought_up(trunk, here):
        yield (
            f"{trunk.name} lacks commits of {opening.branch}, which its agents will not see. "
            "Merge them in, or pass a new --branch."
        )
    tip = trunk.tip_if_any
    if all(not each or trunk.commits.plan_in(each) is None for each in (tip, trunk.remote_tip)):
        plan = project.file.path.read_bytes()
        tree = trunk.commits.with_plan(tip, plan)
        trunk.advance(tip, trunk.commits.commit(tree, [tip] if tip else [], "chore: add the plan"), plan)
        yield f"{project.plan_path} was not in git yet, and is now committed on {trunk.name}."


def _brought_up(trunk: TrunkBranch, here: str) -> bool:
    """If the person's commit has all of the branch's work, by a merge or a squash."""
    git, commits, tip = trunk.project.git, trunk.commits, trunk.tip
    base = git.ask("merge-base", here, tip).text
    if base == tip:
        return trunk.advance(tip, here)
    if not base or commits.combine(here, base, tip, commits.plan_in(here)) != (commits.tree_of(here), []):
        return False
    return trunk.advance(
        tip, commits.commit(commits.tree_of(here), [tip, here], f"Merge {here[:12]} into {trunk.name}")
    )


def _require_committed(project: Project, plan: Plan) -> None:
    """Workers get the plan as it is, but its archive and the plans that it needs as they are committed."""
    paths = {Path(need.path) for need in plan.foreign.values() if need.state == "done"}
    archive = archive_of(plan)
    paths |= {project.file.path.with_name(archive.name)} if archive else set()
    names = sorted(path.relative_to(project.root).as_posix() for path in paths)
    changed = [
        name for name in names if project.git.run("status", "--porcelain", "--ignored", "--", literal(name))
    ]
    if changed:
        raise GitProblem(
            f"The plan rests on {listed(changed)}, not committed yet.", "Commit that, then run again."
        )


def notices(opening: Opening, chooser: Chooser) -> Iterator[str]:
    """What a person may not expect of this run."""
    trunk, project = opening.trunk, opening.trunk.project
    yield from (f"{name.capitalize()}: {text}" for name, text in preparation(project) if name != "check")
    for guess in chooser.guesses:
        yield f"{listed(guess.task_ids, 5)}: {guess.text}. {guess.remedy}"
    if trunk.is_shared and not trunk.remote:
        yield (
            f"Landings are not pushed, so other clones wait until you push {trunk.name}. "
            "To push each one, set git config powerplan.push true."
        )


@contextmanager
def only_run(project: Project) -> Iterator[None]:
    with project.file.lock(project.folder):
        lock = Path(project.folder.file(LOCK_NAME))
    with ExitStack() as stack:
        try:
            stack.enter_context(locked_for_group(lock, 2))
        except LockTimeout:
            raise Claimed(
                "Another run is working on this plan.", "Wait for it, or stop it with Ctrl+C."
            ) from None
        yield
