"""Moving finished iterations out of the plan."""

from pathlib import Path
from typing import Annotated, TypedDict

from planwork_core.errors import PlanworkError
from planwork_core.files import LockTimeout, locked
from powerplan.edits.archiving import cut, finished_parts, guard_meaning, reasons_to_stay, with_parts
from powerplan.edits.draft import Draft
from powerplan.errors import Claimed, NotReady, UnreadablePlan
from powerplan.operations.results import Written, written
from powerplan.plan.archive import Archive, archive_of, parse_archive
from powerplan.plan.archive_format import is_archive, new_head, read_contents
from powerplan.plan.lookup import find_section
from powerplan.plan.model import Plan, Section
from powerplan.storage.archive_file import read_archive, write_archive
from powerplan.storage.editing import Edit
from powerplan.storage.places import ARCHIVE_SUFFIX
from powerplan.storage.plan_file import PlanFile
from powerplan.team.reconciling import surveyed
from powerplan.team.survey import Survey


class Kept(TypedDict):
    version: str
    reason: str


class Archived(Written):
    archive: str
    archived: list[str]
    """The iterations' versions."""
    task_count: int
    kept: list[Kept]
    """Those that are finished, and stay."""


def archive(
    plan: PlanFile,
    version: Annotated[str | None, "Default: all that are finished, but the current one"] = None,
) -> Archived:
    """Move finished iterations into a Markdown file beside the plan. They still count, and satisfy needs."""

    def change(edit: Edit) -> tuple[Path, list[Section], dict[Section, str]]:
        content = edit.plan
        if is_archive(content.data):
            raise NotReady(f"{plan.location} is an archive itself.", "Name the plan that links to it.")
        _refuse_during_a_run(edit)
        linked = archive_of(content)
        name = linked.name if linked else plan.path.stem + ARCHIVE_SUFFIX
        path = plan.path.with_name(name)
        parts, kept = _choose(content, surveyed(plan, edit.record), version)
        if parts:
            _store(edit, path, parts)
            cut(edit, parts, path.name)
            edit.archive = path.name
            edit.summary = parts[0].id + (f" to {parts[-1].id}" if len(parts) > 1 else "")
        return path, parts, kept

    result = plan.edit("archive", change)
    path, parts, kept = result.value
    count = sum(part.total for part in parts)
    message = f"moved {len(parts)} iteration(s) with {count} task(s) to {path.name}"
    return {
        **written(plan, result, message if parts else "there is nothing to archive"),
        "archive": str(path),
        "archived": [part.id for part in parts],
        "task_count": count,
        "kept": [{"version": part.id, "reason": reason} for part, reason in kept.items()],
    }


def _choose(plan: Plan, survey: Survey, version: str | None) -> tuple[list[Section], dict[Section, str]]:
    parts = finished_parts(plan)
    claimed = (position for position, standing in survey.held.items() if standing.claim)
    reasons = reasons_to_stay(plan, parts, (*survey.reopened, *claimed))
    if version and version.strip():
        named = plan.widened(find_section(plan, version))
        parts = [part for part in parts if named.start <= part.start < named.end]
        if not parts:
            raise NotReady(
                f"{named.id} is no finished iteration or phase.",
                "Complete, move or drop its open tasks and close it, or name the whole phase.",
            )
    elif current := plan.current:
        reasons |= {part: "it is the current one" for part in parts if part.start <= current.start < part.end}
    kept = {part: reasons[part] for part in parts if part in reasons}
    return [part for part in parts if part not in kept], kept


def _store(edit: Edit, path: Path, parts: list[Section]) -> None:
    """Write the parts to the archive, once a trial has shown that the plan means the same without them."""
    plan, old = edit.plan, _read(edit.plan, path)
    head = new_head(Path(edit.folder.plan).name, plan.newline_at(1))
    new = with_parts(read_contents(old or head), plan, parts)
    trial, filled = Draft(plan), Archive(path.name, new)
    cut(trial, parts, path.name)
    guard_meaning(plan, trial.finish().after, parts, filled)
    write_archive(edit.folder, path, old, new)


def _read(plan: Plan, path: Path) -> bytes | None:
    old = read_archive(str(path))
    if old is None and plan.past:
        raise UnreadablePlan(
            f"The plan links to {path}, which is missing.", "Restore it, or delete the line with the link."
        )
    try:
        if old is not None:
            parse_archive(old)
    except PlanworkError as error:
        raise UnreadablePlan(f"{path} cannot be added to. {error.message}", error.hint) from None
    return old


def _refuse_during_a_run(edit: Edit) -> None:
    """A run's workers would get the plan without the archive."""
    lock = Path(edit.folder.file("run.lock"))
    try:
        if lock.exists():
            with locked(lock, 0.1, create=False):
                pass
    except LockTimeout:
        raise Claimed("A run is working on this plan.", "Archive when it has ended.") from None
